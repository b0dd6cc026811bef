"""train, evaluate, explain, info, audit and update, as a user runs them."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

import wenlei
from wenlei.cli.app import main


@pytest.fixture
def run(tmp_path, example_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds tickets.csv; returns its output and its notes."""
    shutil.copy(example_path, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        captured = capsys.readouterr()
        assert ended.value.code == status, captured.err
        return captured

    return run


def test_train_prints_an_estimate_and_writes_the_model(run):
    out, _ = run("train --example")
    assert all(
        part in out for part in ("5-fold cross-validation", "发票开具", "(macro mean)", "(micro mean)", "95% interval")
    )
    assert wenlei.load("model.wenlei").predict(["请重开发票"]) == ["发票开具"]


def test_json_is_one_object_and_evaluate_remembers_the_columns(run):
    trained = json.loads(run("train tickets.csv --recipe linear --json -o m").out)
    assert (trained["documents"], len(trained["labels"])) == (480, 6)
    assert 0.8 < trained["accuracy"] < 0.97
    Path("test.csv").write_text(
        "备注,分类,内容\n快递很久没有派送了,发票开具,请重开发票\n快递不派送也没人管,新的,快递\n", "utf-8"
    )
    out, err = run("evaluate m test.csv --json --report r.html")
    assert (json.loads(out)["accuracy"], json.loads(out)["unseen"]) == (0.5, ["新的"])
    assert "never saw" in err
    assert "评估报告" in Path("r.html").read_text("utf-8")


def test_a_test_set_is_scored_beside_the_estimate(run):
    result = json.loads(run("train tickets.csv --test tickets.csv --json --report r.html --language en").out)
    assert result["accuracy"] > 0.99 > result["estimate"]["accuracy"]
    assert "480 test texts" in Path("r.html").read_text("utf-8")


def test_a_four_line_file_trains_and_one_class_does_not(run):
    Path("four.csv").write_text("text,label\n很好吃,好\n太难吃,差\n非常好,好\n", "utf-8")
    assert json.loads(run("train four.csv --json").out)["documents"] == 3
    earlier = Path("model.wenlei").read_bytes()
    Path("one.csv").write_text("text,label\n很好吃,好\n非常好,好\n", "utf-8")
    assert "label" in run("train one.csv", 2).err
    assert Path("model.wenlei").read_bytes() == earlier


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train", "Give the data"),
        ("train tickets.csv -o tickets.csv", "also the input"),
        ("train tickets.csv --report tickets.csv", "also the input"),
        ("train tickets.csv -o m --report m", "also the input"),
        ("train tickets.csv -o nowhere/m", "Cannot write"),
        ("train tickets.csv --recipe nope", "The recipes are"),
        ("train tickets.csv --set score.c", "STAGE.OPTION=VALUE"),
        ("train tickets.csv --target-precision 95", "target_precision"),
        ("evaluate tickets.csv tickets.csv", "not a wenlei model"),
        ("audit tickets.csv -o tickets.csv", "also the input"),
        ("info nope", "Cannot read the model"),
    ],
)
def test_a_mistake_gets_one_message_and_harms_nothing(run, example_path, line, cause):
    assert cause in run(line, 2).err
    assert [path.read_bytes() for path in Path().iterdir()] == [example_path.read_bytes()]


def test_what_info_prints_is_a_recipe_that_trains_the_model_again(run, tickets):
    run("train tickets.csv --recipe tree --set select.features=200 -o first")
    Path("again.toml").write_text(described := run("info first").out, "utf-8")
    run("train tickets.csv --recipe again.toml -o second")
    assert Path("first").read_bytes() == Path("second").read_bytes()
    assert tomllib.loads(described)["select"]["features"] == 200
    assert "发票" in described.partition("Rules:")[2]


def test_info_lists_the_methods_and_shows_a_recipe(run):
    assert all(name in run("info").out for name in ("bimm", "odds-ratio", "isomap", "hypernetwork", "ron-refit"))
    assert tomllib.loads(run("info knn").out)["score"]["method"] == "knn"


def test_explain_shows_phrases_and_disarms_control_codes(run, model_path):
    out, _ = run(f"explain {model_path} -i 请重开发票\x1b[2J -i 龘")
    assert all(part in out for part in ("→ 发票开具", "(score)", "No answer"))
    assert "\x1b" not in out
    assert json.loads(run(f"explain {model_path} -i 请重开发票 --json").out)["label"] == "发票开具"


def test_the_audits_sheet_can_be_corrected_and_learnt(run):
    with Path("tickets.csv").open("a", encoding="utf-8") as file:
        file.write("请帮我重开发票，发票抬头错了,物流配送\n")
    assert "row 482" in run("audit tickets.csv -o audit.xlsx").out
    assert "请帮我重开发票，发票抬头错了" in wenlei.read("audit.xlsx", "内容", "分类").texts[:3]
    run("train tickets.csv")
    assert "dropped" in run("update model.wenlei audit.xlsx").err
    assert wenlei.load("model.updated.wenlei").trained.origin.documents > 481


def test_update_can_just_shrink(run, model_path):
    run(f"update {model_path} --max-size 80kB -o small")
    assert Path("small").stat().st_size <= 80_000
    assert wenlei.load("small").predict(["请重开发票"]) == ["发票开具"]


def test_several_hierarchical_labels_go_through_report_audit_and_update(run, paired_tickets):
    rows = [
        {"text": text, "label": [f"{one[0]}/{one}" for one in row]} for text, row in zip(*paired_tickets, strict=True)
    ]
    Path("data.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    assert "Level 2" in run("train data.jsonl --level-separator / --report r.html").out
    run("audit data.jsonl -o audit.xlsx")
    assert json.loads(run("update model.wenlei audit.xlsx --json").out)["new_labels"] == []
