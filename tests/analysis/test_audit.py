import numpy as np
import pytest

from wenlei.analysis.audit import audit
from wenlei.training.dataset import Dataset


def test_clean_data_has_no_copies_boilerplate_or_doubtful_labels(tickets):
    found = audit(Dataset.of(*tickets))
    assert found.duplicates == found.near_duplicates == found.conflicts == found.spellings == found.giveaways == []
    assert found.small_labels == {}


def test_flipped_labels_rank_first_with_the_true_one_suggested(tickets):
    texts, truth = tickets
    names, labels = sorted(set(truth)), list(truth)
    flipped = np.random.default_rng(0).choice(480, 40, replace=False).tolist()
    for row in flipped:
        labels[row] = names[(names.index(truth[row]) + 1 + row % 5) % 6]
    top = audit(Dataset.of(texts, labels)).suspects[:20]
    assert sum(suspect.index in flipped and suspect.suggested == truth[suspect.index] for suspect in top) >= 16


def test_copies_conflicts_and_overlap_are_found(tickets):
    texts, labels = tickets
    long = max(range(480), key=lambda row: len(texts[row]))
    data = Dataset.of(
        [*texts, f" {texts[0]}", texts[1], f"{texts[long]}啊"], [*labels, labels[0], "别的", labels[long]]
    )
    found = audit(data, ["全新的文本", texts[7], f"嗯{texts[long]}"])
    assert (found.duplicates, found.conflicts, found.near_duplicates) == (
        [[0, 480], [1, 481]],
        [[1, 481]],
        [[long, 482]],
    )
    assert (found.overlap, found.near_overlap, found.small_labels) == ([1], [2], {"别的": 1})


@pytest.mark.parametrize("spelling", ["發票開具", "发票 开具", "发票开据"])
def test_a_label_spelt_two_ways_is_found(tickets, spelling):
    texts, labels = tickets
    respelt = [spelling if label == "发票开具" and row % 9 == 0 else label for row, label in enumerate(labels)]
    assert [set(group) for group in audit(Dataset.of(texts, respelt)).spellings] == [{"发票开具", spelling}]


@pytest.mark.parametrize(
    ("template", "pattern"),
    [("【部 门】{label}组\n【状态】新建\n{text}", "【部 门】"), ("[{label}]{text}", "[发票开具]")],
)
def test_boilerplate_that_gives_the_label_away_is_found(tickets, template, pattern):
    texts = [template.format(text=text, label=label) for text, label in zip(*tickets, strict=True)]
    patterns = [giveaway.pattern for giveaway in audit(Dataset.of(texts, tickets[1])).giveaways]
    assert pattern in patterns
    assert "【状态】" not in patterns


def test_a_missing_label_of_several_is_suggested(paired_tickets):
    texts, labels = paired_tickets
    text = "快递三天没动，什么时候派送。发票抬头写错了，请重开发票"
    suspects = {s.index: s.suggested for s in audit(Dataset.of([*texts, text], [*labels, ["物流配送"]])).suspects[:20]}
    assert suspects[len(texts)] == ["发票开具", "物流配送"]
