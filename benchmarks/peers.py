"""The rival set-ups: words or characters, with scikit-learn's linear SVM or with fastText.

`PEERS[name](texts, labels)` trains one and returns its `predict(texts)`.
"""

import os
import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import fasttext
import numpy as np
import rjieba
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC


def _cut(texts):
    return [" ".join(" ".join(rjieba.cut(text.lower())).split()) for text in texts]


def spaced_words(texts):
    """jieba's words. Threads are used where they are faster: on a hundred or more long texts."""
    if len(texts) < 100 or sum(map(len, texts)) < 100 * len(texts):
        return _cut(texts)
    size = len(texts) // 8
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(chain.from_iterable(pool.map(_cut, [texts[at : at + size] for at in range(0, len(texts), size)])))


def spaced_characters(texts):
    return [" ".join("".join(text.lower().split())) for text in texts]


class Svm:
    """Sublinear TF-IDF and LinearSVC. Tuned, it chooses C by 3-fold cross-validation."""

    def __init__(self, texts, labels, prepare, tuned=False, **terms):
        self.prepare = prepare
        min_df = 2 if len(texts) > 5000 else 1
        self.vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, min_df=min_df, **terms)
        self.svm, self.binarizer = LinearSVC(dual=True, random_state=0), None
        if tuned:
            self.svm = GridSearchCV(self.svm, {"C": [0.1, 0.3, 1, 3]}, cv=KFold(3, shuffle=True, random_state=0))
        if isinstance(labels[0], list):
            self.svm, self.binarizer = OneVsRestClassifier(self.svm), MultiLabelBinarizer()
            labels = self.binarizer.fit_transform(labels)
        self.svm.fit(self.vectorizer.fit_transform(prepare(texts)), labels)

    def __call__(self, texts):
        found = self.svm.predict(self.vectorizer.transform(self.prepare(texts)))
        return self.binarizer.inverse_transform(found) if self.binarizer else found

    def save(self, path):
        Path(path).write_bytes(pickle.dumps(self))


class FastText:
    """25 epochs, bigrams, 50 dimensions, every core."""

    def __init__(self, texts, labels, prepare):
        self.prepare, self.multilabel = prepare, isinstance(labels[0], list)
        label_sets = labels if self.multilabel else [[label] for label in labels]
        self.names = sorted(set(chain.from_iterable(label_sets)))
        tags = {name: f"__label__{number}" for number, name in enumerate(self.names)}
        lines = prepare(texts)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            with path.open("w", encoding="utf-8") as file:
                for row in np.random.RandomState(0).permutation(len(lines)):
                    file.write(f"{' '.join(tags[label] for label in label_sets[row])} {lines[row]}\n")
            loss = {"loss": "ova", "lr": 0.5} if self.multilabel else {"loss": "softmax", "lr": 1.0}
            self.model = fasttext.train_supervised(
                str(path), epoch=25, wordNgrams=2, dim=50, bucket=500_000, thread=os.cpu_count(), verbose=0, **loss
            )

    def __call__(self, texts):
        if self.multilabel:
            found, _ = self.model.predict(self.prepare(texts), k=-1, threshold=0.5)
            return [[self.names[int(tag[9:])] for tag in tags] for tags in found]
        found, _ = self.model.predict(self.prepare(texts), k=1, threshold=0.0)
        return [self.names[int(tags[0][9:])] for tags in found]

    def save(self, path):
        self.model.save_model(str(path))


CHARACTER_GRAMS = {"prepare": list, "analyzer": "char", "ngram_range": (1, 2)}
PEERS = {
    "words+svm": partial(Svm, prepare=spaced_words, token_pattern=r"\S+"),
    "chars+svm": partial(Svm, **CHARACTER_GRAMS),
    "words+fasttext": partial(FastText, prepare=spaced_words),
    "chars+fasttext": partial(FastText, prepare=spaced_characters),
}
#: An expert's set-up, which is a reference for accuracy only.
TUNED = partial(Svm, tuned=True, **CHARACTER_GRAMS)
