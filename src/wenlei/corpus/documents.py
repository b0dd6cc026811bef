"""Files that are one text each: plain text, web pages, Word and PDF."""

import io
import threading
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from wenlei import parallel, progress
from wenlei.corpus import limits
from wenlei.corpus.decoding import Decoder
from wenlei.corpus.files import File, open_package
from wenlei.corpus.formats import open_text
from wenlei.corpus.table import FILE, TEXT, NumberedRows
from wenlei.errors import DataError, require

_WEB_SUFFIXES = {".html", ".htm", ".shtml", ".xhtml"}
#: Never a table, even when given alone.
RICH_SUFFIXES = _WEB_SUFFIXES | {".docx", ".pdf"}

_BATCH_FILES = 256
_one_at_a_time = threading.Lock()  # neither PDFium nor Trafilatura's shared parser may be used by two threads


def is_document(file: File) -> bool:
    return file.suffix in RICH_SUFFIXES | {".txt", ".text", ".md", ""} or file.suffix[1:].isdigit()


def document_batches(files: Sequence[File], decoder: Decoder) -> Iterator[NumberedRows]:
    """A row a file. These rows have no number."""
    with progress.task("Reading files", len(files)) as advance:
        for span in parallel.spans(len(files), _BATCH_FILES):
            texts = [_text_of(file, decoder) for file in files[span]]
            cells = pa.table({FILE: [file.name for file in files[span]], TEXT: pa.array(texts, pa.large_string())})
            advance(len(texts))
            yield NumberedRows(cells, np.zeros(len(texts), np.int64))


def _text_of(file: File, decoder: Decoder) -> str:
    if file.suffix in {".docx", ".pdf"}:
        with _one_at_a_time:
            content = _word_text(file) if file.suffix == ".docx" else _pdf_text(file)
    else:
        with open_text(file, decoder) as text:
            content = text.whole(limits.MAX_TEXT)
    limits.check_text(len(content), file.name)
    return _main_text(content) if file.suffix in _WEB_SUFFIXES else content


def _main_text(page: str) -> str:
    import trafilatura

    with _one_at_a_time:
        return (
            trafilatura.extract(page if "<html" in page.lower() else f"<html><body>{page}", include_comments=False)
            or ""
        )


def _word_text(file: File) -> str:
    docx = require("docx", "documents")
    data = file.read()
    try:
        open_package(data, file.name)
        return "\n".join(paragraph.text for paragraph in docx.Document(io.BytesIO(data)).element.body.xpath(".//w:p"))
    except DataError:
        raise
    except Exception as error:  # a damaged package fails in many ways
        raise _damaged(file, "Word", error) from error


def _pdf_text(file: File) -> str:
    pdfium = require("pypdfium2", "documents")
    try:
        with pdfium.PdfDocument(file.read()) as document:
            return "\n".join(page.get_textpage().get_text_bounded() for page in document)
    except pdfium.PdfiumError as error:
        raise _damaged(file, "PDF", error) from error


def _damaged(file: File, kind: str, error: Exception) -> DataError:
    return DataError(f"{file.name} is not a {kind} file that can be read ({error}). Save it again, with no password.")
