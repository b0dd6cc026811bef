"""Selectors and weightings on four classes of ten documents, and the terms e, f and g."""

from math import log

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import mutual_info_score

import wenlei
from wenlei.arrays import Rows
from wenlei.features.statistics import TermStatistics
from wenlei.features.targets import Targets
from wenlei.model.registry import METHODS
from wenlei.text.source import Counts

E, F, G = (9, 0, 0, 0), (2, 2, 2, 2), (6, 2, 0, 0)
TERMS = np.arange(3)


def statistics_of(*terms, sizes=(10, 10, 10, 10)):
    """Each term is given as the number of documents of each class that hold it."""
    classes = np.repeat(np.arange(len(sizes)), sizes)
    ranks = np.concatenate([np.arange(size) for size in sizes])
    present = np.column_stack([ranks < np.array(term)[classes] for term in terms])
    return TermStatistics(Rows.of(csr_array(present)), np.arange(len(classes)), Targets.of_classes(classes, len(sizes)))


def stage(name, method, **options):
    return getattr(wenlei.Recipe.of({name: {"method": method, **options}}).members[0], name)


def scores(method, **options):
    return stage("select", method, **options).scores(statistics_of(E, F, G), TERMS)


def near(expected):
    return pytest.approx(np.array(expected), abs=1e-4)


def test_chi_matches_the_check_values():
    by_class = stage("select", "chi").class_scores(statistics_of(E, F, G).table(TERMS))
    assert by_class == near([[34.8387, 3.8710, 3.8710, 3.8710], [0, 0, 0, 0], [13.3333, 0, 3.3333, 3.3333]])
    assert scores("chi") == near([34.8387, 0, 13.3333])
    assert scores("chi", combine="mean") == near([11.6129, 0, 5])
    assert scores("improved-chi") == near([17.3224, 0, 8.0472])


def test_df_counts_documents():
    assert scores("df") == near([9, 8, 8])


def test_information_gain_is_the_mutual_information_of_presence_and_class():
    expected = [mutual_info_score(None, None, contingency=np.array([term, 10 - np.array(term)])) for term in (E, F, G)]
    assert scores("ig") == near(expected)


def test_cross_entropy_matches_worked_values():
    assert scores("cross-entropy") == near([9 / 40 * log(4), 0, 8 / 40 * (0.75 * log(3) + 0.25 * log(1))])


# Smoothing adds 1/4 to A and C and 3/4 to B and D, to within the half document that guards a class's share.
INSIDE = 10.5 / 41


def test_mutual_information_matches_worked_values():
    expected = [log((a + INSIDE) * 42 / ((10 + 2 * INSIDE) * (df + 1))) for a, df in [(9, 9), (2, 8), (6, 8)]]
    assert scores("mi") == near(expected)


def test_odds_ratio_matches_worked_values():
    def odds_ratio(a, b, c, d):
        return log((a + INSIDE) * (d + 1 - INSIDE) / ((b + 1 - INSIDE) * (c + INSIDE)))

    assert scores("odds-ratio") == near([odds_ratio(9, 0, 1, 30), odds_ratio(2, 6, 8, 24), odds_ratio(6, 2, 4, 28)])


def test_evidence_matches_worked_values():
    def logit(share):
        return log(share / (1 - share))

    def evidence(term):
        moves = [logit((a + INSIDE) / (sum(term) + 1)) - logit((10 + 2 * INSIDE) / 42) for a in term]
        return sum(term) / 40 * sum(abs(move) / 4 for move in moves)

    assert scores("evidence") == near([evidence(E), evidence(F), evidence(G)])


@pytest.mark.parametrize("method", METHODS["select"])
@pytest.mark.filterwarnings("error")
def test_scores_stay_finite_at_the_extremes(method):
    statistics = statistics_of((1, 500), (1, 0), (0, 500), sizes=(1, 500))
    assert np.isfinite(stage("select", method).scores(statistics, TERMS)).all()


@pytest.mark.parametrize("method", ["mi", "odds-ratio"])
def test_smoothing_does_not_credit_a_small_class_with_a_term_that_it_lacks(method):
    table = statistics_of((0, 1), sizes=(3, 1000)).table(np.arange(1))
    assert stage("select", method).class_scores(table)[0, 0] < 0


@pytest.mark.parametrize("method", [method for method in METHODS["select"] if method != "df"])
def test_the_evenly_spread_term_is_dropped_first(method):
    assert stage("select", method, features=2).select(statistics_of(F, G, E)).tolist() == [2, 1]


def test_limits_of_df_apply_and_ties_go_to_the_earlier_term():
    statistics = statistics_of((1, 0, 0, 0), G, G, (10, 10, 10, 9))
    assert stage("select", "df", min_df=2, max_df=0.9).select(statistics).tolist() == [1, 2]
    assert stage("select", "chi", features=1).select(statistics).tolist() == [1]


def weighed(method, counts, **options):
    weighting = stage("weight", method, **options).fit(statistics_of(E, F, G), TERMS)
    read = Counts(Rows.of(csr_array([counts])), np.array([sum(counts)], np.int32))
    return weighting.apply(read, np.arange(1))[0].to_scipy().toarray()[0]


@pytest.mark.parametrize(
    ("method", "options", "counts", "expected"),
    [
        ("boolean", {}, [3, 0, 1], [1, 0, 1]),
        ("tf", {}, [3, 0, 4], [0.6, 0, 0.8]),
        ("tf", {"sublinear": True, "unit_length": False}, [3, 1, 300], [1 + log(3), 1, 1 + log(300)]),
        ("tfidf", {"sublinear": False, "smooth": False, "unit_length": False}, [1, 1, 2], [1.4917, 1.6094, 3.2189]),
        ("etfidf", {"unit_length": False}, [1, 1, 1], [1.4917, 0, 0.9566]),
        ("etfidf", {}, [0, 5, 0], [0, 0, 0]),
    ],
)
def test_weightings_match_worked_values(method, options, counts, expected):
    assert weighed(method, counts, **options) == near(expected)


def test_default_tfidf_matches_scikit_learn():
    theirs = TfidfTransformer(sublinear_tf=True).fit(statistics_of(E, F, G).counts.to_scipy())
    assert weighed("tfidf", [3, 1, 7]) == near(theirs.transform([[3, 1, 7]]).toarray()[0])
