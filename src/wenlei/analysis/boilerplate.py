"""Fixed lines and header fields that give a text's label away, which a model would learn instead of the topic."""

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wenlei.arrays import offsets_of
from wenlei.training.dataset import Dataset

#: Only so much of a text's start and end is searched: that is where headers and footers are.
_EDGE = 600
_LINE_END = r"[\r\n。！？!?]+"
#: What comes before a field's value, as in 【分类】体育 or 来源：搜狐; or a tag on the front of a line.
_FIELD = r"^(?P<field>[【\[][^】\]]{1,24}[】\]]|[^:：,，]{1,12}[:：])(?P<value>.*)$"
_FEWEST_TEXTS, _FEWEST_REPEATS = 10, 3
_PURITY = 0.9
_SHARE_OF_A_LABEL = 0.2


class Giveaway(msgspec.Struct, frozen=True):
    pattern: str  # a line, or the name of a field whose values give labels away
    texts: int
    share: float  # of all texts
    examples: list[tuple[str, str]]  # lines, each with the label that it points to


def _lines(data: Dataset) -> pa.Table:
    """Each short line or sentence, and each field's name, with its document, once a document."""
    edges = [text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}" for text in data.texts.strings()]
    split = pc.split_pattern_regex(
        pa.array([text.encode(errors="replace") for text in edges], pa.large_string()), _LINE_END
    )
    lines, documents = pc.utf8_trim_whitespace(pc.list_flatten(split)), pc.list_parent_indices(split)
    fields = pc.struct_field(pc.extract_regex(lines, _FIELD), "field")
    whole = pa.table({"line": lines, "pattern": pc.coalesce(fields, lines), "document": documents})
    names = pa.table({"line": fields, "pattern": fields, "document": documents}).drop_null()
    table = pa.concat_tables([whole, names])
    lengths = pc.utf8_length(table["line"]).to_numpy()
    is_part = lengths + 4 < np.diff(data.texts.offsets)[table["document"].to_numpy()]  # a whole text is no boilerplate
    return (
        table.filter(is_part & (lengths >= 3))
        .group_by(["line", "pattern", "document"], use_threads=False)
        .aggregate([])
    )


def giveaways(data: Dataset) -> list[Giveaway]:
    """The patterns, most widespread first."""
    from scipy.sparse import csr_array

    table = _lines(data)
    table = table.filter(np.isin(table["document"].to_numpy(), data.distinct(data.everything)))
    if not len(table):
        return []
    lines, patterns = (table[name].combine_chunks().dictionary_encode() for name in ("line", "pattern"))
    line, pattern, document = lines.indices.to_numpy(), patterns.indices.to_numpy(), table["document"].to_numpy()
    holders = csr_array((np.ones(len(line), np.float32), (line, document)), shape=(len(lines.dictionary), len(data)))
    by_label, repeats = holders @ data.targets.rows.to_scipy(), np.bincount(line)
    label, purity = by_label.argmax(axis=1), by_label.max(axis=1).toarray() / repeats
    prior = data.targets.sizes[label] / len(data)
    telling = (repeats >= _FEWEST_REPEATS) & (1 - purity <= (1 - _PURITY) * (1 - prior)) & (prior**repeats < 0.01)
    found = []
    marked = np.flatnonzero(telling[line])
    marked = marked[np.argsort(pattern[marked], kind="stable")]
    starts = offsets_of(np.bincount(pattern[marked]))
    for index in np.flatnonzero(np.diff(starts) >= _FEWEST_TEXTS):
        entries = marked[starts[index] : starts[index + 1]]
        documents, own = np.unique(document[entries]), np.unique(line[entries])
        covered = data.targets.take(documents).sizes
        if ((covered >= _FEWEST_TEXTS) & (covered >= _SHARE_OF_A_LABEL * data.targets.sizes)).any():
            commonest = own[np.argsort(-repeats[own], kind="stable")[:3]]
            examples = [(lines.dictionary[one].as_py(), data.labels.names[label[one]]) for one in commonest]
            found.append(
                Giveaway(patterns.dictionary[index].as_py(), len(documents), len(documents) / len(data), examples)
            )
    return sorted(found, key=lambda giveaway: -giveaway.texts)
