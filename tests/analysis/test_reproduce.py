"""The papers' protocol and `wenlei reproduce`, on small corpora shaped like the real ones."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from scipy.sparse import csr_array

import wenlei
from wenlei.analysis.reproduce import protocol
from wenlei.analysis.reproduce.drift import follow
from wenlei.analysis.reproduce.protocol import read_split
from wenlei.arrays import Rows
from wenlei.cli.app import main
from wenlei.features.targets import Targets

FUDAN = ["Space", "Computer", "Art", "Enviornment", "Agriculture", "Economy", "Politics", "Sports", "History", "Law"]
TOPICS = "卫星 火箭 算法 软件 绘画 音乐 污染 废水 水稻 小麦 市场 银行 选举 政党 足球 比赛 朝代 史料 法院 律师".split()  # noqa: SIM905
COMMON = ["问题", "研究", "发展", "工作", "方法", "情况"]


def text(topic, number):
    random = np.random.default_rng([topic, number])
    words = [*random.choice(TOPICS[2 * topic : 2 * topic + 2], 3), *random.choice(COMMON, 4)]
    return f"{'，'.join(words)}。{number}"


def write_folders(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content, "gb18030")
    return root


def write_parquet(root, parts):
    root.mkdir()
    for part, rows in parts.items():
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows), root / f"{part}.parquet")
    return root


@pytest.fixture(autouse=True)
def six_a_class(monkeypatch):
    monkeypatch.setattr(protocol, "PER_CLASS", 6)


@pytest.fixture(scope="module")
def fudan(tmp_path_factory):
    """As distributed. Every test text of the first class is also a training text."""
    files = {
        f"{half}/C{topic}-{name}/C{topic}-{name}{number:04}.txt": text(topic, number + shift * bool(topic))
        for half, shift in (("train", 0), ("answer", 100))
        for topic, name in enumerate(FUDAN)
        for number in range(9 if topic else 6)
    }
    return write_folders(tmp_path_factory.mktemp("fudan"), files)


def texts_of(split):
    return [document.text for document in split.documents]


def test_fudan_is_a_seeded_draw_from_each_half_of_the_nine_classes(fudan):
    split = read_split(fudan)
    assert split.data.targets.sizes.tolist() == [12] * 9
    assert ["answer" in document.file for document in split.documents] == [False] * 54 + [True] * 54
    assert split.copied.tolist() == [True] * 6 + [False] * 48
    assert set(texts_of(read_split(fudan, seed=1))) != set(texts_of(split))


def test_sogou_is_split_by_file_number_from_folders_and_from_parquet(tmp_path):
    numbers = range(5, 20)  # 10.txt sorts before 5.txt as text
    files = {f"Reduced/C0000{topic + 10}/{n}.txt": text(topic, n) for topic in range(9) for n in numbers}
    rows = [{"text": text(t, n), "label": f"C0000{t + 10}", "number": n} for t in range(9) for n in reversed(numbers)]
    expected = [text(topic, n) for part in (range(5, 11), range(11, 17)) for topic in range(9) for n in part]
    assert texts_of(read_split(write_folders(tmp_path / "folders", files))) == expected
    assert (
        texts_of(read_split(write_parquet(tmp_path / "tables", {"train": rows[::2], "test": rows[1::2]}))) == expected
    )


def test_other_data_and_half_of_fudan_are_refused(fudan, example_path):
    with pytest.raises(wenlei.WenleiError, match="neither the Fudan corpus nor"):
        read_split(example_path)
    with pytest.raises(wenlei.WenleiError, match="only one half"):
        read_split(fudan / "train")


def run(capsys, *arguments, status=0):
    with pytest.raises(SystemExit) as exit:
        main(["reproduce", *map(str, arguments)])
    printed = capsys.readouterr()
    assert exit.value.code == status, printed.err
    return printed.err if status else printed.out


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_hypernetwork_experiment_prints_the_paper_s_figures_and_writes_its_evidence(fudan, tmp_path, capsys):
    printed = run(capsys, "hypernetwork", fudan, "-o", tmp_path / "out", "--runs", 2)
    assert "of which 6 are copies" in printed
    assert "87.2    86.9" in printed
    runs = table(tmp_path / "out" / "runs.csv")
    assert [row["seed"] for row in runs if row["method"] == "hypernetwork"] == ["0", "1"]
    assert [float(row["f1"]) for row in runs if row["method"].startswith("SVM")] == [1]
    assert [row["part"] for row in table(tmp_path / "out" / "split.csv")] == ["train"] * 54 + ["test"] * 54
    assert ElementTree.parse(tmp_path / "out" / "order.svg").getroot().tag.endswith("svg")


def test_the_ron_experiment_compares_with_bp_and_tfidf(fudan, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = json.loads(run(capsys, "ron", fudan, "--runs", 1, "--json"))
    scores = {result["method"]: result["f1"] for result in found["results"]}
    assert min(scores["RON, ETF-IDF"], scores["RON, TF-IDF"]) > 0.8
    assert "BP classic, ETF-IDF" in scores
    assert (tmp_path / "ron-fudan" / "drift.svg").is_file()


def test_mistakes_are_refused_before_any_work(fudan, example_path, capsys):
    assert "The experiments are: hypernetwork, ron" in run(capsys, "bert", fudan, status=2)
    assert "Cannot make the folder" in run(capsys, "ron", fudan, "-o", example_path, status=2)


def test_ron_follows_drifting_topics_with_a_bounded_number_of_nodes():
    topics = np.repeat(np.arange(30), 90)
    own = np.arange(300) // 10 == topics[:, None]
    counts = np.random.default_rng(0).poisson(np.where(own, 1.0, 0.005))
    steps = follow(Rows.of(csr_array(counts.astype(np.float32))), Targets.of_classes(topics, 30), 0)
    late = steps[len(steps) // 2 :]
    assert np.mean([step.accuracy for step in late]) > 0.9
    assert np.mean([step.frozen_accuracy for step in late]) < 0.5
    assert max(step.nodes for step in steps) < 20  # fewer than the topics that have come and gone


def test_both_methods_reach_their_scores_on_sogou(corpora, monkeypatch):
    from wenlei.analysis.reproduce.runs import Runner, pipeline_of

    monkeypatch.setattr(protocol, "PER_CLASS", 450)
    runner = Runner(read_split(corpora / "sogou"))
    paper = pipeline_of({"base": "hypernetwork", "select": {"features": 800}, "score": {"order": 35}})
    assert runner.run("hypernetwork", paper, 3).f1 >= 0.76
    assert runner.run("ron", pipeline_of({"base": "ron"}), 3).f1 >= 0.795
