"""The compiled features, against a plain Python version."""

import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wenlei import Recipe, parallel
from wenlei.text.normalise import Normalise
from wenlei.text.scanner import Ngrams
from wenlei.text.texts import Packed, Texts
from wenlei.text.vocabulary import Tree
from wenlei.training.dataset import Dataset
from wenlei.training.fit import prepare

ALPHABET = "中国人好不 \n\0abc12é,。🙂"


def plain_counts(text, longest):
    units = re.findall(r"[a-z0-9é]{1,48}|[^\s\0]", text)
    grams = [units[start : start + n] for n in range(1, longest + 1) for start in range(len(units) - n + 1)]
    return Counter(re.sub(r"(?<![a-z0-9é]) | (?![a-z0-9é])", "", " ".join(gram)) for gram in grams)


def named(source, rows):
    bounds = zip(rows.offsets, rows.offsets[1:], strict=False)
    return [Counter(dict(zip(source.names(rows.columns[a:b]), rows.values[a:b], strict=True))) for a, b in bounds]


def folded(text, **options):
    return Normalise(**options).folding().apply(Packed.one(text)).strings()[0]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text(ALPHABET), min_size=1), st.lists(st.text(ALPHABET), min_size=1), st.integers(1, 4))
def test_counts_equal_a_plain_version(training, others, longest):
    scanner, counts = Ngrams(longest).fit(Texts(training), Normalise())
    assert named(scanner, counts.rows) == [plain_counts(text, longest) for text in training]

    kept = np.unique(counts.rows.columns)[::-2]
    narrow = scanner.take(kept)
    known = set(scanner.names(kept))
    read = narrow.read(Texts(others), slice(0, len(others)))
    expected = [plain_counts(text, longest) for text in others]
    assert named(narrow, read.rows) == [Counter({t: n for t, n in row.items() if t in known}) for row in expected]
    assert read.lengths.tolist() == [row.total() for row in expected]


def test_vectors_are_sublinear_tf_idf_of_unit_length():
    texts = ["好好好 good", "不好", "good 不 good 人", "好" * 300]
    data, pipeline = Dataset.of(texts, [0, 1, 0, 1]), Recipe.of("linear").members[0]
    task, _, _ = prepare(pipeline, data, data.everything, 0)
    counts = [plain_counts(text, 2) for text in texts]
    df = Counter(term for row in counts for term in row)
    for row, vector in zip(counts, task.vectors.to_scipy().toarray(), strict=True):
        weights = {term: (1 + math.log(n)) * (1 + math.log(5 / (1 + df[term]))) for term, n in row.items()}
        norm = math.hypot(*weights.values())
        expected = [weights.get(term, 0) / norm for term in task.names.features(range(len(vector)))]
        assert vector == pytest.approx(expected, abs=1e-6)


def test_width_case_and_script_are_folded_without_moving_offsets():
    assert folded("ＩＰｈｏｎｅ１５，發票與臺灣\u3000İ…") == "iphone15,发票与台湾 İ…"
    assert folded("Ａ發", width=False, case=False, traditional=False) == "Ａ發"


def test_folding_twice_changes_nothing():
    table = Normalise().folding().table
    assert (table[table] == table).all()


def test_spaces_between_chinese_characters_do_not_count():
    scanner, counts = Ngrams().fit(Texts(["今天 天气\u3000很 好 ok go", "今天天气很好ok go"]), Normalise())
    first, second = named(scanner, counts.rows)
    assert first == second
    assert {"天天", "好ok", "ok go"} <= set(first)


def test_a_very_long_word_is_counted_in_pieces():
    scanner, counts = Ngrams(1).fit(Texts(["a" * 100]), Normalise())
    assert named(scanner, counts.rows) == [{"a" * 48: 2, "aaaa": 1}]


def test_markup_is_dropped_on_request():
    page = "<nav>首页</nav><script>x=1</script><p>好&amp;<b>快</b></p>"
    scanner, counts = Ngrams(1).fit(Texts([page]), Normalise(html=True))
    assert named(scanner, counts.rows) == [{"好": 1, "&": 1, "快": 1}]


def test_terms_are_numbered_alike_on_any_number_of_threads(tickets):
    texts = Texts([f"{text}{number}" for number, text in enumerate(tickets[0] * 20)])
    results = []
    for threads in (1, 2, 5):
        with parallel.limit(threads):
            scanner, counts = Ngrams().fit(texts, Normalise())
        results.append((scanner.vocabulary.keys.tolist(), counts.rows.columns.tolist()))
    assert results[0] == results[1] == results[2]


def test_vocabularies_merge_by_the_text_of_a_term():
    tree = Tree()
    for texts in (["中国 hello"], ["help 中国人"]):
        scanner, counts = Ngrams().fit(Texts(texts), Normalise())
        vocabulary = scanner.vocabulary.take(np.unique(counts.rows.columns)[::-1])
        terms = vocabulary.merged_into(tree)
        assert tree.vocabulary().names(terms) == vocabulary.names(range(vocabulary.terms))
    names = tree.vocabulary().names(range(len(tree)))
    assert len(names) == len(set(names))
