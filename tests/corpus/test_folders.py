"""Folders, archives and several files."""

import tarfile
import zipfile

import pyarrow.parquet
import pytest

from wenlei.corpus.read import read, read_texts
from wenlei.corpus.unlabelled import open_texts


@pytest.fixture
def folder(save, tmp_path, pairs):
    """Save a folder a class under `root`."""

    def folder(root, rows=pairs):
        for index, (text, label) in enumerate(rows):
            save(f"{root}/{label}/{index}.{'TXT' if index % 2 else 'txt'}", text, "gbk")
        return tmp_path / root

    return folder


def test_a_folder_a_class_without_its_clutter(folder, save, read_pairs, pairs, caplog):
    for clutter in [
        ".DS_Store",
        "物流/._0.txt",
        "__MACOSX/物流/0.txt",
        "物流/~$a.docx",
        ".git/x/a.txt",
        "README.txt",
        "物流/a.png",
    ]:
        save(f"data/{clutter}", b"\xff\x00\x01")
    assert sorted(read_pairs(folder("data"))) == sorted(pairs)
    assert "a.png" in caplog.text
    assert "README.txt" in caplog.text


def test_class_folders_given_one_by_one(folder, read_pairs, pairs):
    assert sorted(read_pairs(sorted(folder("data").iterdir()))) == sorted(pairs)


def test_nested_folders_are_levels(folder, pairs):
    folder("data/售后")
    corpus = read(folder("data/售前", [("有没有优惠", "其他")]).parent)
    assert (corpus.level_separator, set(corpus.labels)) == ("/", {"售前/其他", "售后/物流", "售后/退款", "售后/发票"})
    assert corpus.files[0].endswith("0.txt")
    assert corpus.rows[0] is None


@pytest.mark.parametrize(("train", "test"), [("train", "answer"), ("训练集", "测试集"), ("train_corpus", "dev")])
def test_splits_never_become_classes(folder, read_pairs, pairs, train, test):
    folder(f"data/{train}")
    root = folder(f"data/{test}", pairs[2:5]).parent
    assert sorted(read_pairs(root)) == sorted(pairs)
    assert sorted(read_pairs(root, split="test")) == sorted(pairs[2:5])


def test_splits_inside_classes_or_as_files(save, tmp_path, read_pairs, refusal, pairs):
    for index, (text, label) in enumerate(pairs):
        save(f"inside/{label}/train/{index}.txt", text)
        save(f"inside/{label}/test/{index}.txt", "别的")
    assert sorted(read_pairs(tmp_path / "inside")) == sorted(pairs)
    save("files/train.csv", pairs), save("files/test.csv", pairs[:2]), save("files/class.txt", "物流\n退款\n")
    assert read_pairs(tmp_path / "files") == pairs
    assert "splits, not classes" in refusal([save("train.txt", "很好\n"), save("test.txt", "很差\n")])


@pytest.mark.parametrize("classes", [("bus", "train"), ("dev", "ops", "test"), ("开发", "测试")])
def test_a_class_may_have_the_name_of_a_split(folder, classes):
    assert set(read(folder("data", [("一些文字", name) for name in classes])).labels) == set(classes)


@pytest.mark.parametrize("suffix", [".txt", ".xlsx", ".csv"])
def test_a_file_a_class(save, tmp_path, read_pairs, pairs, suffix):
    labels = dict.fromkeys(label for _, label in pairs)
    paths = [save(f"data/{name}{suffix}", [[text] for text, label in pairs if label == name]) for name in labels]
    assert read_pairs(paths) == pairs
    assert (
        sorted(read_pairs(tmp_path / "data")) == sorted(read_pairs(tmp_path / "data" / f"*{suffix}")) == sorted(pairs)
    )


def test_a_file_can_be_the_class_despite_a_column_that_repeats(save, pairs):
    paths = [save(f"{name}.csv", [("内容", "渠道"), *pairs]) for name in ("pos", "neg")]
    corpus = read(paths, label="file")
    assert corpus.labels == read(paths, remembered=corpus.layout).labels == ["pos"] * 8 + ["neg"] * 8


def test_several_files_with_their_own_labels(save, read_pairs, refusal, pairs):
    first = save("a.csv", [("text", "label"), *pairs[:3]])
    second = save("b.xlsx", [("类别", "内容"), *(row[::-1] for row in pairs[3:])])
    assert read_pairs([first, second]) == pairs
    assert "some do not" in refusal([first, save("c.txt", "没有标签\n")])


def test_documents_with_no_class_folders_are_refused(save, tmp_path, refusal):
    for index in range(30):
        save(f"{index}.txt", "第一段\n第二段\n")
    assert "no class folders" in refusal(tmp_path)


class GbkName(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):  # as Chinese Windows stores a name
        return self.filename.encode("gbk"), self.flag_bits


@pytest.mark.parametrize("member", [zipfile.ZipInfo, GbkName])
def test_zip(tmp_path, read_pairs, pairs, member):
    with zipfile.ZipFile(tmp_path / "folders.zip", "w") as archive:
        for index, (text, label) in enumerate(pairs):
            archive.writestr(member(f"语料/{label}/{index}.txt"), text.encode("gbk"))
        archive.writestr("__MACOSX/._x", b"\0")
    assert sorted(read_pairs(tmp_path / "folders.zip")) == sorted(pairs)
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr(member("导出/工单.txt"), "".join(f"{label}\t{text}\n" for text, label in pairs))
    assert read_pairs(tmp_path / "table.zip") == pairs
    assert read_texts(tmp_path / "table.zip") == [text for text, _ in pairs]


def test_a_zip_whose_names_are_not_the_utf8_that_it_claims(tmp_path, save, refusal):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("甲/1.txt", "好")
    assert "damaged" in refusal(save("a.zip", (tmp_path / "a.zip").read_bytes().replace("甲".encode(), b"\xff" * 3)))


def test_a_web_page_gives_its_main_text(save, pairs):
    article = "。".join(text for text, _ in pairs * 3)
    page = (
        '<html><head><meta charset="gbk"><script>var x = "脚本";</script></head><body><nav><a href="/">首页</a></nav>'
        f"<article><p>{article}</p></article><footer>版权所有</footer></body></html>"
    )
    assert read_texts(save("a.HTML", page, "gbk")) == [article]
    assert read_texts(save("b.html", "<p>只有一句话</p>")) == ["只有一句话"]


def test_word_and_pdf(save, tmp_path, read_pairs, refusal):
    docx = pytest.importorskip("docx", reason="needs the documents extra")
    pytest.importorskip("pypdfium2", reason="needs the documents extra")
    document = docx.Document()
    document.add_paragraph("合同正文")
    document.add_table(1, 1).cell(0, 0).text = "表格内容"
    document.save(save("data/合同/a.docx", b""))
    save(
        "data/发票/a.pdf",
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 99]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        "4 0 obj<</Length 37>>stream\nBT /F 12 Tf 9 50 Td (Invoice 7) Tj ET\nendstream endobj\ntrailer<</Root 1 0 R>>",
    )
    assert read_pairs(tmp_path / "data") == [("Invoice 7", "发票"), ("合同正文\n表格内容", "合同")]
    for name in ("b.pdf", "a.docx"):
        save(f"data/发票/{name}", b"broken")
        assert f"{name} is not a" in refusal(tmp_path / "data")


def test_several_files_stream_with_the_union_of_their_columns(save):
    paths = [save("a.csv", "id,text\n007,很好\n"), save("b.xlsx", [("text", "id", "城市"), ("很差", 8, "北京")])]
    with open_texts(paths, "text") as stream:
        rows = [row for batch in stream.batches for row in batch.cells.to_pylist()]
    assert rows == [
        {"file": str(paths[0]), "id": "007", "text": "很好", "城市": None},
        {"file": str(paths[1]), "id": "8", "text": "很差", "城市": "北京"},
    ]


def test_the_raw_public_files_need_no_options(corpora, tmp_path):
    titles = read(corpora / "raw" / "titles-no-header.xlsx")
    assert (len(titles), set(titles.labels)) == (10_000, set("0123456789"))
    with tarfile.open(corpora / "raw" / "fudan-gb-sample.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    fudan = read(tmp_path)
    assert (len(fudan), len(fudan.counts), fudan.left_out) == (527, 20, {"no text": 1})


def test_sogou_as_a_gb18030_folder_reads_back_whole(corpora, save, tmp_path, read_pairs):
    rows = pyarrow.parquet.read_table(corpora / "sogou" / "test.parquet").to_pylist()[::2]
    for index, row in enumerate(rows):
        save(f"{row['label']}/{index}.txt", row["text"], "gb18030")
    written = [(row["text"].replace("\0", ""), row["label"]) for row in rows]
    assert sorted(read_pairs(tmp_path)) == sorted(written)
