import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import wenlei
from wenlei.sklearn import TextClassifier, TextVectorizer

TEXTS = ["发票抬头错了", "快递还没到", "快递丢了", "补开发票", "快递太慢太慢"]
LABELS = ["发票", "物流", "物流", "发票", "物流"]


def test_the_classifier_answers_as_the_model_does(tickets, model):
    texts, labels = tickets
    fitted = TextClassifier().fit(pd.Series(texts), np.array(labels))
    assert is_classifier(fitted)
    assert fitted.classes_.tolist() == sorted(set(labels))
    assert fitted.predict(texts).tolist() == model.predict(texts)
    assert np.array_equal(fitted.predict_proba(texts), model.predict_proba(texts))


@pytest.mark.parametrize(
    "labels", [LABELS, [10, 2, 2, 10, 2], np.array([0.0, 1, 1, 0, 1]), [True, False, False, True, False]]
)
def test_a_text_with_no_known_term_gets_the_commonest_class(labels):
    fitted = TextClassifier("linear").fit(TEXTS, labels)
    texts = ["发票", "", None, "xyz"]
    assert fitted.predict(texts).tolist() == [labels[0], *[labels[1]] * 3]
    assert fitted.classes_.tolist() == np.unique(labels).tolist()
    assert np.array_equal(fitted.classes_[fitted.predict_proba(texts).argmax(axis=1)], fitted.predict(texts))


def test_metrics_work_in_cross_validation(tickets):
    texts, labels = [*tickets[0], "ʘ"], [*tickets[1], tickets[1][0]]
    scoring = ["f1_macro", "neg_log_loss", "roc_auc_ovr"]
    scores = cross_validate(TextClassifier("linear"), texts, labels, scoring=scoring, error_score="raise")
    assert scores["test_f1_macro"].mean() > 0.8
    assert scores["test_roc_auc_ovr"].mean() > 0.95


def test_grid_search_reaches_the_options_of_a_stage(tickets):
    settings = {"score.c": 1}
    pipeline = Pipeline([("text", TextClassifier("linear", settings))])
    search = GridSearchCV(pipeline, {"text__select__features": [3, 3000]}, cv=2).fit(*tickets)
    assert search.best_estimator_["text"].settings == {"score.c": 1, "select.features": 3000}
    assert settings == {"score.c": 1}


@pytest.mark.parametrize("form", [np.array, csr_matrix, pd.DataFrame, np.ndarray.tolist])
def test_a_matrix_of_labels_gives_a_matrix_of_answers(form):
    texts = ["发票", "快递", "发票快递"] * 5
    matrix = MultiLabelBinarizer(classes=["a", "never", "b"]).fit_transform([["a"], ["b"], ["a", "b"]] * 5)
    fitted = TextClassifier("linear").fit(texts, form(matrix))
    assert fitted.predict(texts).tolist() == matrix.tolist()
    assert (fitted.predict_proba(texts) > 0.5).tolist() == matrix.tolist()


def test_lists_of_labels_are_refused_with_the_way_out():
    with pytest.raises(wenlei.WenleiError, match="MultiLabelBinarizer"):
        TextClassifier().fit(TEXTS[:2], [["a"], ["a", "b"]])


def test_the_vectoriser_matches_scikit_learns():
    ours, theirs = TextVectorizer(), TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    fitted, expected = ours.fit_transform(TEXTS), theirs.fit_transform(TEXTS)
    order, new = np.argsort(ours.get_feature_names_out()), ["发票丢了吗", ""]
    assert ours.get_feature_names_out()[order].tolist() == theirs.get_feature_names_out().tolist()
    assert fitted[:, order].toarray() == pytest.approx(expected.toarray(), abs=1e-6)
    assert ours.transform(new)[:, order].toarray() == pytest.approx(theirs.transform(new).toarray(), abs=1e-6)
    assert ours.transform([]).shape == (0, len(order))


def test_the_vectoriser_works_in_a_pipeline(tickets):
    columns = make_column_transformer((TextVectorizer(settings={"select.method": "chi"}), "text"))
    pipeline = Pipeline([("columns", columns), ("svm", LinearSVC())])
    assert cross_val_score(pipeline, pd.DataFrame({"text": tickets[0]}), tickets[1], error_score="raise").mean() > 0.8


def test_labels_are_needed_only_by_stages_that_use_them():
    assert TextVectorizer().fit_transform(TEXTS, np.linspace(0, 1, 5)).shape[0] == 5
    with pytest.raises(wenlei.WenleiError, match="learns from labels"):
        TextVectorizer(settings={"select.method": "chi"}).fit(TEXTS)


@pytest.mark.parametrize("settings", [{"weight.method": "etfidf"}, {"normalise.drop_duplicates": True}])
def test_rows_that_are_not_learnt_from_still_get_vectors(settings):
    texts, vectoriser = [*TEXTS, "", TEXTS[0]], TextVectorizer(settings=settings)
    vectors = vectoriser.fit_transform(texts, [*LABELS, "物流", None])
    assert vectors.shape[0] == 7
    assert (vectors != vectoriser.transform(texts)).nnz == 0


def test_a_reduction_gives_a_dense_table():
    vectoriser = TextVectorizer({"reduce": {"method": "lsi", "dimensions": 2}}).set_output(transform="pandas")
    assert vectoriser.fit_transform(TEXTS).columns.tolist() == ["dimension 1", "dimension 2"]


@pytest.mark.parametrize(("kind", "method"), [(TextClassifier, "predict_proba"), (TextVectorizer, "transform")])
def test_estimators_clone_and_pickle(kind, method):
    recipe = {"terms": {"method": "jieba", "dictionary": ["发票抬头"]}, "reduce": "lsi"}
    fitted = kind(recipe, seed=3).fit(TEXTS, LABELS)
    expected = getattr(fitted, method)(TEXTS)
    assert np.array_equal(getattr(pickle.loads(pickle.dumps(fitted)), method)(TEXTS), expected)
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        getattr(clone(fitted), method)(TEXTS)
