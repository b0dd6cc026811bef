"""Run by the contract suite, apart from it because a failure is a crash: edit each array and integer of each part.

With NUMBA_BOUNDSCHECK=1, a stray index that would not crash fails too.
"""

import dataclasses
import json
import sys
from pathlib import Path

import numpy as np

import wenlei
from wenlei.errors import ModelFileError
from wenlei.model import file
from wenlei.scorers.scorer import Names

HUGE = 2**30


def changes(value):
    if type(value) is int:
        return [0, -1, value + 1, HUGE, 2**70]
    if not isinstance(value, np.ndarray) or not value.size:
        return []
    shapes = [value[:-1], value[..., :-1], value[:0], value[None], value.astype(np.float64)]
    if value.dtype.kind == "f":
        return [*shapes, np.zeros_like(value), np.full_like(value, -1e30)]
    numbers = [np.full_like(value, np.array(number).astype(value.dtype)) for number in (0, -1, -HUGE, HUGE)]
    return [*shapes, *numbers, value[::-1], np.where(value == value.max(), value + value.dtype.type(1), value)]


def edits(value, place, seen):
    """Copies of `value` with one thing changed. A field of one kind of part is edited in only one model."""
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            for where, new in edits(getattr(value, field.name), f"{type(value).__name__}.{field.name}", seen):
                yield where, dataclasses.replace(value, **{field.name: new})
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            for where, new in edits(item, f"{place}.{index}", seen):
                items = (*value[:index], new, *value[index + 1 :])
                yield where, value._make(items) if hasattr(value, "_make") else items
    elif place not in seen and (changed := changes(value)):
        seen.add(place)
        yield from ((f"{place}#{number}", new) for number, new in enumerate(changed))


def use(trained, texts):
    wenlei.Model(trained).rank(texts)
    for branch in trained.ensemble.branches:
        source = trained.ensemble.sources[branch.source]
        names = Names(lambda features, b=branch, s=source: b.vectoriser.names(s, features), trained.labels.names)
        vector = branch.vectoriser.read(source, texts[:1])
        branch.scorer.contributions(vector, 0)
        branch.scorer.reasons(vector, 0, names)
        branch.scorer.rules(names, 3)


if __name__ == "__main__":
    seen = set()
    for path in sorted(Path(sys.argv[1]).glob("*.wenlei")):
        texts = json.loads(path.with_suffix(".json").read_bytes())[-20:]
        for where, edited in edits(file.read(path), "", seen):
            print(path.stem, where, end=" ", flush=True)
            try:
                use(file.from_bytes(file.to_bytes(edited)), texts)
                print("harmless")
            except ModelFileError:
                print("refused")
