"""Calibration, precision targets and unfamiliar text."""

import numpy as np
import pytest

import wenlei

HANZI = [chr(code) for code in range(0x4E00, 0x4E00 + 300)]


def noisy(count, seed):
    """Three classes that favour different characters, weakly enough that many texts are doubtful."""
    tastes = np.random.default_rng(0).dirichlet(np.full(len(HANZI), 3.0), 3)
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=count).tolist()
    return ["".join(random.choice(HANZI, 12, p=tastes[label])) for label in labels], labels


@pytest.fixture(scope="module")
def samples():
    return noisy(5000, 1), noisy(5000, 2)


@pytest.mark.parametrize(
    "recipe", ["auto", {"base": "bayes", "terms": "ngrams"}, {"base": "rocchio", "terms": "ngrams"}]
)
def test_confidence_is_the_share_of_such_answers_that_are_right(samples, recipe):
    training, (texts, truth) = samples
    probabilities = wenlei.train(*training, recipe, estimate=True).predict_proba(texts)
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    for rows in np.array_split(np.argsort(confidence), 4):
        assert confidence[rows].mean() == pytest.approx(right[rows].mean(), abs=0.05)


def test_a_precision_target_is_stored_and_holds_on_new_texts(samples, tmp_path):
    training, test = samples
    wenlei.train(*training, settings={"decide.target_precision": 0.9}).save(tmp_path / "m")
    model = wenlei.load(tmp_path / "m")
    evaluation = model.evaluate(*test)
    assert evaluation.micro_precision >= 0.89
    assert 0.2 < evaluation.answered < 0.9
    assert "of texts will be answered" in model.notes[-1]
    assert None not in model.predict(test[0], min_confidence=0)


def test_a_target_that_the_data_cannot_support_is_declined(tickets):
    model = wenlei.train(tickets[0][:60], tickets[1][:60], settings={"decide.target_precision": 0.99})
    assert any("cannot support a precision of 99.0%" in note for note in model.notes)
    assert None not in model.predict(tickets[0])


@pytest.mark.parametrize("labels", [2, 6])
def test_unfamiliar_text_gets_low_confidence(tickets, labels):
    kept = sorted(set(tickets[1]))[:labels]
    model = wenlei.train(*zip(*[row for row in zip(*tickets, strict=True) if row[1] in kept], strict=True))
    random = np.random.default_rng(0)
    strange = ["".join(map(chr, random.integers(0x4E00, 0x9FA5, 30))) for _ in range(200)]
    strange += ["The app, my iPhone and a VIP card were all in the box.", "これは日本語の文章です。発送はまだですか"]
    assert model.predict_proba(strange).max() < 1 / labels + 0.1
