"""Any recipe can teach, so these need no encoder."""

import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.linear_model import Ridge

import wenlei
from wenlei.arrays import Rows
from wenlei.learners.imitation import imitate
from wenlei.training import distil

TEACHER = {"members": ["linear", "rocchio"]}


@pytest.fixture(scope="module")
def split(tickets):
    """80 labelled texts, their labels, a pile of 300, and 100 texts to test on."""
    order = np.random.default_rng(0).permutation(len(tickets[0]))
    texts, labels = ([column[row] for row in order] for column in tickets)
    return texts[:80], labels[:80], texts[80:380], texts[380:]


@pytest.fixture(scope="module")
def student(split):
    return wenlei.train(*split[:2], TEACHER, unlabelled=split[2])


def test_imitation_is_ridge_regression():
    random = np.random.default_rng(0)
    vectors, wanted = random_array((60, 90), density=0.05, rng=random), random.normal(size=(60, 20)).astype(np.float32)
    wanted[:, 3] = 1
    expected = Ridge(0.5).fit(vectors.toarray(), wanted).predict(vectors.toarray())
    assert imitate(Rows.of(vectors), wanted, 0.5).score(Rows.of(vectors)) == pytest.approx(expected, abs=0.06)


def test_the_student_answers_like_its_teacher(student, split):
    teacher = wenlei.train(*split[:2], TEACHER)
    assert np.mean(np.equal(student.predict(split[3]), teacher.predict(split[3]))) > 0.85


def test_the_student_is_an_ordinary_linear_model(student, split, tmp_path):
    student.save(tmp_path / "student.wenlei")
    loaded = wenlei.load(tmp_path / "student.wenlei")
    assert loaded.trained.shortcut
    assert loaded.predict(split[3]) == student.predict(split[3])
    assert loaded.explain(split[3][0]).exact
    assert loaded.update(["请帮我注销会员"] * 3, ["注销"] * 3).predict(["请帮我注销会员"]) == ["注销"]


def test_the_estimate_counts_only_the_labelled_texts(student):
    assert student.estimate.documents == 80


def test_a_note_gives_the_teachers_held_out_accuracy(split):
    teacher = wenlei.train(*split[:2], "linear", estimate=True)
    assert f"{teacher.estimate.accuracy:.1%}" in wenlei.train(*split[:2], "linear", unlabelled=split[2]).notes[0]


def test_near_copies_in_the_pile_do_not_carry_held_out_labels_to_the_student():
    random = np.random.default_rng(0)
    texts = ["".join(map(chr, random.integers(0x4E00, 0x9FA0, 12))) for _ in range(100)]
    labels = random.integers(2, size=100).tolist()
    model = wenlei.train(texts, labels, "linear", unlabelled=[text + tail for text in texts for tail in "甲乙丙"])
    assert model.predict(texts) == labels
    assert model.estimate.accuracy < 0.65  # the labels are random; a teacher that had seen them would give 1.0


def test_blanks_repeats_and_labelled_texts_in_the_pile_change_nothing(student, split):
    texts, labels, pile, tests = split
    again = wenlei.train(texts, labels, TEACHER, unlabelled=[None, " ", *pile, *pile, *(f" {text}" for text in texts)])
    assert again.estimate == student.estimate
    assert np.array_equal(again.predict_proba(tests), student.predict_proba(tests))


def test_the_thread_count_changes_nothing(student, split):
    alone = wenlei.train(*split[:2], TEACHER, unlabelled=split[2], threads=1)
    assert np.array_equal(alone.predict_proba(split[3]), student.predict_proba(split[3]))


def test_a_multi_label_student_gives_several_labels(split):
    texts, labels, pile, _ = split
    marked = [text + "十万火急" * (row % 2) for row, text in enumerate(texts + pile)]
    lists = [[label] + ["急"] * (row % 2) for row, label in enumerate(labels)]
    model = wenlei.train(marked[:80], lists, "linear", unlabelled=marked[80:])
    assert set(model.predict(["请给我开发票，十万火急"])[0]) == {"发票开具", "急"}


def test_a_student_fits_a_size(split, tmp_path):
    model = wenlei.train(*split[:2], TEACHER, unlabelled=split[2], settings={"max_size": "50kB"})
    model.save(tmp_path / "small.wenlei")
    assert (tmp_path / "small.wenlei").stat().st_size <= 50_000
    assert "8-bit" in model.notes[-1]
    assert model.estimate.documents == 80


def test_one_example_a_label_is_enough():
    model = wenlei.train(["退货退款", "开发票"], ["退", "票"], unlabelled=["我要退货", "发票抬头"])
    assert model.predict(["我要", "抬头"]) == ["退", "票"]


def test_a_pile_with_nothing_new_is_refused(split):
    with pytest.raises(wenlei.WenleiError, match="none is left"):
        wenlei.train(*split[:2], unlabelled=["", *split[0]])


def test_a_pile_past_the_limit_is_refused(split, monkeypatch):
    monkeypatch.setattr(distil, "MAX_CELLS", 10 * len(set(split[1])))
    with pytest.raises(wenlei.WenleiError, match="the limit is 10"):
        wenlei.train(*split[:2], unlabelled=split[2])
