"""Rules that a user writes: these words, and not those, mean this label."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, product
from math import prod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from wenlei.arrays import offsets_of
from wenlei.errors import OptionError
from wenlei.learners.learner import Learner, Task
from wenlei.options import Options
from wenlei.scorers.hyperedges import Hyperedges
from wenlei.text.dictionary import read_lines
from wenlei.text.vocabulary import LONGEST_WORD
from wenlei.text.word_list import WordList

#: A rule is an edge for each way of choosing among its alternatives. These are the most words in all the edges.
MAX_VERTICES = 5_000_000

_FORM = (
    'A rule is words, an arrow and a label, as in "退款|退货 申请 -发票 -> 售后": '
    "a space means and, | means or, - means not, and quotes keep a phrase together."
)
_ARROW = re.compile("->|→")
_WORD = r'"[^"]+"|“[^”]+”|[^\s|｜"“-][^\s|｜"“]*'
_CLAUSE = re.compile(rf"(-?)((?:{_WORD})(?:\s*[|｜]\s*(?:{_WORD}))*)(?:\s+|$)")


class Rule(NamedTuple):
    needed: tuple[tuple[str, ...], ...]  # one word of each
    barred: tuple[str, ...]
    label: str

    @property
    def words(self) -> list[str]:
        return [*chain(*self.needed), *self.barred]

    @property
    def vertices(self) -> int:
        return prod(map(len, self.needed)) * (len(self.needed) + len(self.barred))


class RuleTable(Options, frozen=True):
    """A rule spelt out, for programs that write rules."""

    label: str | int
    all: tuple[str, ...] = ()
    any: tuple[str, ...] = ()
    none: tuple[str, ...] = ()

    def rule(self) -> Rule:
        return Rule(tuple((word,) for word in self.all) + (self.any,) * bool(self.any), self.none, str(self.label))


def _refusal(line: str, problem: str) -> OptionError:
    return OptionError(f'The rule "{line[:80]}" {problem}. {_FORM}')


def parse(line: str) -> Rule:
    """
    >>> parse('退款|退货 "credit card" -发票 -> 售后')
    Rule(needed=(('退款', '退货'), ('credit card',)), barred=('发票',), label='售后')
    """
    condition, *rest = (part.strip() for part in _ARROW.split(line, 1))
    if not rest or not rest[0]:
        raise _refusal(line, f"has no {'label' if rest else 'arrow'}")
    needed, barred, position = [], list[str](), 0
    while position < len(condition):
        clause = _CLAUSE.match(condition, position)
        if not clause:
            raise _refusal(line, f"cannot be read from {condition[position:][:20]}")
        words = tuple(word[1:-1] if word[0] in '"“' else word for word in re.findall(_WORD, clause[2]))
        if clause[1]:
            barred += words
        else:
            needed.append(words)
        position = clause.end()
    return Rule(tuple(needed), tuple(barred), rest[0])


@lru_cache(maxsize=4)
def _parsed(written: tuple[str | RuleTable, ...]) -> tuple[list[Rule], WordList]:
    rules = [
        parse(entry) if isinstance(entry, str) else entry.rule()
        for entry in written
        if not isinstance(entry, str) or entry.lstrip()[:1] not in ("", "#")
    ]
    for rule in rules:
        if not rule.words or not all(word.strip() and len(word) <= LONGEST_WORD for word in rule.words):
            raise _refusal(
                f"{' '.join(rule.words)[:60]} -> {rule.label}", f"needs words, each of 1 to {LONGEST_WORD} characters"
            )
    if not rules:
        raise OptionError(
            "The recipe keywords has no rules. Give a file with a rule a line (--set score.rules=rules.txt), "
            f'or a list in the recipe (score.rules = ["退款 -> 售后"]). {_FORM}'
        )
    if sum(rule.vertices for rule in rules) > MAX_VERTICES:
        raise OptionError(
            f"The rules' alternatives multiply out to over {MAX_VERTICES:,} words. Use fewer alternatives in one rule."
        )
    return rules, WordList(tuple(dict.fromkeys(word for rule in rules for word in rule.words)))


class Keywords(Learner, frozen=True):
    """Rules that you write: these words, and not those, mean this label. The first rule that matches wins."""

    multilabel: ClassVar[bool] = True
    needs_terms: ClassVar[bool] = True
    sharpness: ClassVar[float] = 4.0

    rules: tuple[str | RuleTable, ...] = ()

    @classmethod
    def read(cls, table: Any) -> Self:
        """`rules` may be a list, a file with a rule a line, or one text of such lines."""
        rules = table.get("rules")
        if isinstance(rules, str) and _ARROW.search(rules):
            table = {**table, "rules": rules.splitlines()}
        elif isinstance(rules, str | os.PathLike):
            table = {**table, "rules": read_lines(rules, "score.rules")}
        options = super().read(table)
        _parsed(options.rules)
        return options

    def own_terms(self) -> WordList:
        return _parsed(self.rules)[1]

    def check_labels(self, labels: Sequence[str]) -> None:
        known = set(labels)
        for rule in _parsed(self.rules)[0]:
            if rule.label not in known:
                raise OptionError(
                    f'A rule gives the label "{rule.label}", which the data does not have. Correct the rule, or add a '
                    f"text with that label. The labels are: {', '.join(labels[:30])}{', …' * (len(labels) > 30)}"
                )

    def fit(self, task: Task) -> Hyperedges:
        rules, word_list = _parsed(self.rules)
        column = {word: place for place, word in enumerate(word_list.words)}
        number = {label: place for place, label in enumerate(task.names.labels)}
        edges, labels, ranks = [], [], []
        for rank, rule in enumerate(rules):
            if rule.label in number:  # a fold may lack it
                barred = [~column[word] for word in rule.barred]
                for words in product(*rule.needed):
                    edges.append([column[word] for word in words] + barred)
                    labels.append(number[rule.label])
                    ranks.append(rank)
        return Hyperedges(
            offsets_of(np.fromiter(map(len, edges), np.int64)),
            np.fromiter(chain.from_iterable(edges), np.int32),
            np.array(labels, np.int32),
            (1 - np.array(ranks) / (4 * len(rules))).astype(np.float32),
            task.targets.labels,
            "strongest",
        )
