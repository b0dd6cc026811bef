"""An audit's findings as a sheet to correct."""

import json
from collections import defaultdict
from typing import Any

from wenlei.analysis.audit import Audit
from wenlei.corpus.excel import MAX_CELL
from wenlei.corpus.read import Corpus
from wenlei.progress import log

_EXCEL_LENGTH = MAX_CELL // 2 - 1  # a character may take two of its units


def sheet(found: Audit, corpus: Corpus, for_excel: bool) -> dict[str, list[Any]]:
    """Columns with a row for each text that has a fault, the likeliest wrong labels first.

    The label and text columns are named as in the data, so that the corrected sheet can be read as data again.
    """
    suspects = {suspect.index: suspect for suspect in found.suspects}
    faults: dict[int, list[str]] = defaultdict(list, {index: ["likely wrong label"] for index in suspects})
    kinds = {"two labels": found.conflicts, "duplicate": found.duplicates, "near duplicate": found.near_duplicates}
    for kind, groups in kinds.items():
        for number, group in enumerate(groups, 1):
            for index in group:
                faults[index].append(f"{kind} #{number}")

    def cell(label: Any) -> Any:
        if not isinstance(label, list):
            return label
        separator = corpus.layout.label_separator  # without one, only JSON is read back as a list
        return separator.join(map(str, label)) if separator and label else json.dumps(label, ensure_ascii=False)

    columns: dict[str, list[Any]] = {
        "suggested": [cell(suspects[index].suggested) if index in suspects else None for index in faults],
        "doubt": [round(suspects[index].doubt, 4) if index in suspects else None for index in faults],
        "fault": ["; ".join(faults[index]) for index in faults],
        "file": [corpus.files[index] for index in faults],
        "row": [corpus.rows[index] for index in faults],
    }
    text, label = (
        names[0] if len(names) == 1 and names[0] not in columns else default
        for names, default in ((corpus.layout.text, "text"), (corpus.layout.label, "label"))
    )
    texts = [corpus.texts[index] for index in faults]
    if for_excel and (long := sum(len(text) > _EXCEL_LENGTH for text in texts)):
        log.warning(f"{long:,} texts are too long for a cell, so the sheet shows their start. CSV keeps them whole.")
        texts = [text[:_EXCEL_LENGTH] + "…" * (len(text) > _EXCEL_LENGTH) for text in texts]
    own = {text: texts, label: [cell(corpus.labels[index]) for index in faults]}
    return own | columns
