"""What the arrangement of a folder means: splits, classes, and which files are documents and which are tables."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Literal

from wenlei.corpus.documents import RICH_SUFFIXES, is_document
from wenlei.corpus.files import File, Given
from wenlei.corpus.formats import TABLE_SUFFIXES
from wenlei.errors import DataError
from wenlei.progress import log

Split = Literal["train", "test"]

_SPLITS = {
    kind: re.compile(rf"(?<![a-z])({english})(?:set|data)?(?![a-z])|^({chinese})(集|数据|语料|样本)?$")
    for kind, english, chinese in [
        ("train", "train|training", "训练|訓練"),
        ("test", "test|testing|answer", "测试|測試"),
        ("dev", "dev|val|valid|validation|eval", "验证|驗證"),
    ]
}
_MAX_CLASS_FILES = 200


def split_of(name: str) -> str | None:
    return next((kind for kind, pattern in _SPLITS.items() if pattern.search(name.lower())), None)


def holds_test_split(paths: Sequence[str]) -> bool:
    """Whether the data is one folder with a training split and a test split."""
    children = Path(paths[0]).iterdir() if len(paths) == 1 and Path(paths[0]).is_dir() else ()
    kinds = {split_of(child.name) for child in children}
    return "train" in kinds and bool(kinds & {"test", "dev"})


def documents_and_tables(sources: Sequence[Given], split: Split | None) -> tuple[list[File], list[File]]:
    """The files that are one text each, and those that hold rows.

    With a `split`, labels are wanted: only that split is taken, and each file's `parts` are left as its class.
    """
    documents: list[File] = []
    tables: list[File] = []
    for source in sources:
        if not source.is_folder:
            (documents if source.files[0].suffix in RICH_SUFFIXES else tables).extend(source.files)
            continue
        files = _readable(source)
        if split:
            files = _without_wrappers(_only_split(_without_wrappers(files), split, source.name))
        loose = all(len(file.parts) == 1 for file in files)
        if split and loose and _is_class_folder(source, sources, files):
            files, loose = [replace(file, parts=(PurePath(source.name).name, *file.parts)) for file in files], False
        if split and not loose:
            files = _keep(files, [file for file in files if len(file.parts) > 1], "outside the class folders")
        texts = [file for file in files if is_document(file)]
        is_packed_table = len(files) == 1 and source.name.lower().endswith(".zip")
        if (split and loose) or is_packed_table:
            _check_class_files(files, source.name)
            tables += [file for file in files if file.suffix not in RICH_SUFFIXES]
            documents += [file for file in files if file.suffix in RICH_SUFFIXES]
        elif 2 * len(texts) > len(files):
            documents += _keep(files, texts, "that are tables among documents")
        else:
            tables += _keep(files, [file for file in files if not is_document(file)], "that are documents among tables")
    return documents, tables


def _readable(source: Given) -> list[File]:
    files = [file for file in source.files if is_document(file) or file.suffix in TABLE_SUFFIXES]
    if not files:
        raise DataError(f"{source.name} holds no txt, HTML, docx or PDF files, and no tables. Check the path.")
    return _keep(source.files, files, "of other kinds")


def _keep(files: list[File], kept: list[File], reason: str) -> list[File]:
    if len(kept) < len(files):
        names = {file.name for file in kept}
        example = next(file.name for file in files if file.name not in names)
        log.warning(f"Passed over {len(files) - len(kept):,} files {reason}, such as {example}.")
    return kept


def _without_wrappers(files: list[File]) -> list[File]:
    """Leave out the folders that hold everything, as an archive's top folder does; the last may be a class."""
    while all(len(file.parts) > 1 for file in files) and len({file.parts[0] for file in files}) == 1:
        if all(len(file.parts) == 2 for file in files) and _are_numbered(files):
            break
        files = [replace(file, parts=file.parts[1:]) for file in files]
    return files


def _only_split(files: list[File], wanted: Split, name: str) -> list[File]:
    for depth in range(max(len(file.parts) for file in files)):
        # A file's name counts only at the top: lower down it is a document's, such as train_001.txt.
        children = {file.parts[depth] for file in files if len(file.parts) > depth + (depth > 0)}
        kinds = {child: kind for child in sorted(children) if (kind := split_of(child))}
        others = {file.parts[depth] for file in files if len(file.parts) > depth + 1} - kinds.keys()
        # A class may be called "train" or "test" too, so one such name among others proves nothing.
        if len(set(kinds.values())) < 2 and (others or not kinds or not _are_folders(kinds, files, depth)):
            continue
        if others and ("train" not in kinds.values() or len(others) > len(kinds)):
            continue
        chosen = [child for child, kind in kinds.items() if kind == wanted]
        chosen = chosen or [child for child, kind in kinds.items() if (wanted, kind) == ("test", "dev")]
        if len(chosen) != 1:
            raise DataError(f"{name} holds splits, not classes: {', '.join(kinds)}. Give the path of the one to read.")
        log.info(f"{name} holds splits ({', '.join(kinds)}). Reading only {chosen[0]}.")
        taken = [file for file in files if file.parts[depth : depth + 1] == (chosen[0],)]
        return [replace(file, parts=file.parts[:depth] + file.parts[depth + 1 :] or file.parts) for file in taken]
    return files


def _are_folders(names: Collection[str], files: list[File], depth: int) -> bool:
    return all(
        len(file.parts) > depth + 1 for file in files if not set(file.parts[depth : depth + 1]).isdisjoint(names)
    )


def refuse_splits(files: Sequence[File]) -> None:
    """Files that are to be a class each must not be train.txt and test.txt."""
    kinds = {split_of(file.stem) if len(file.parts) == 1 else None for file in files}
    if len(kinds) > 1 and None not in kinds:
        raise DataError(
            f"{' and '.join(file.name for file in files[:2])} are splits, not classes, and have no column of labels. "
            "Give a file with labels, or a file or a folder for each class."
        )


def _is_class_folder(source: Given, sources: Sequence[Given], files: list[File]) -> bool:
    """Whether the folders were given one by one, as in: wenlei train pos neg."""
    several = sum(other.is_folder for other in sources) > 1
    return several and not split_of(PurePath(source.name).name) and all(map(is_document, files))


def _are_numbered(files: list[File]) -> bool:
    return len({re.sub(r"\d+", "", file.stem) for file in files}) == 1 and all(map(is_document, files))


def _check_class_files(files: list[File], name: str) -> None:
    if sum(map(is_document, files)) > _MAX_CLASS_FILES or (len(files) > 20 and _are_numbered(files)):
        raise DataError(
            f"{name} holds {len(files):,} documents but no class folders. "
            "Give the folder above it, or put each class's documents in a folder named for the class."
        )
