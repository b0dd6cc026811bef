"""Class association rules: frequent sets of up to three terms that foretell a label."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta

from wenlei import parallel, progress
from wenlei.arrays import Array, Ints
from wenlei.learners.learner import Learner, Task
from wenlei.options import Count, Share
from wenlei.scorers.hyperedges import NO_VERTEX, Hyperedges

#: Of each label's rules of one length, only so many, frequent but unsure, are tried with a further term.
_EXTENDED = 100
#: A further term must rule out this share of a rule's mistakes.
_IMPROVEMENT = 0.3
#: Sets of terms are so many that some will always agree in fewer documents than this, by chance.
_LEAST_SET_SUPPORT = 3
#: Of each label's pairs, and of its triples, the most frequent are kept.
_MOST_SETS = 1000
_TABLE_CELLS = 1 << 24


class Rules(NamedTuple):
    """Rules of one length for one label."""

    terms: Ints  # shape (rules, length)
    support: Array  # the label's documents that hold all the terms
    confidence: Array

    def take(self, rules: Array) -> Rules:
        return Rules(*(field[rules] for field in self))


class Miner:
    """Finds one label's rules. `presence` is a documents x terms matrix of ones, and `holders` its transpose."""

    def __init__(self, presence: Any, holders: Any, members: Array, least_support: int) -> None:
        self._presence, self._holders, self._members = presence, holders, members
        self._own, self._least_support = presence[members], least_support
        self.prior = len(members) / presence.shape[0]

    def _rules(self, terms: Array, support: Array, matched: Array) -> Rules:
        # One imagined document, of the usual mix, keeps a rule that was seen twice from being certain.
        return Rules(terms.astype(np.int32), support, (support + self.prior) / (matched + 1))

    def singles(self) -> Rules:
        terms, support = np.unique(self._own.indices, return_counts=True)
        rules = self._rules(terms[:, None], support, np.diff(self._holders.indptr)[terms])
        return rules.take((support >= self._least_support) & (rules.confidence > self.prior + 1e-6))

    def matched(self, rules: Rules) -> Any:
        """A rules x documents matrix of ones."""
        matched = self._holders[rules.terms[:, 0]]
        for terms in rules.terms.T[1:]:
            matched = matched.multiply(self._holders[terms])
        return matched

    def extended(self, shorter: Rules, singles: Rules) -> Rules:
        """The frequent rules with one more term that are clearly surer than the parts that they are made of."""
        most = min(_EXTENDED, _TABLE_CELLS // self._presence.shape[1])
        shorter = shorter.take(np.argsort(-shorter.support * (1 - shorter.confidence), kind="stable")[:most])
        matched = self.matched(shorter)
        support = (matched[:, self._members] @ self._own).toarray()
        parents, added = np.nonzero(support >= max(self._least_support, _LEAST_SET_SUPPORT))
        terms = np.sort(np.column_stack([shorter.terms[parents], added]), axis=1)
        rules = self._rules(terms, support[parents, added], (matched @ self._presence).toarray()[parents, added])
        alone = np.zeros(self._presence.shape[1])
        alone[singles.terms[:, 0]] = singles.confidence
        doubt = 1 - np.maximum(shorter.confidence[parents], alone[added])
        rules = rules.take(1 - rules.confidence < (1 - _IMPROVEMENT) * doubt)
        rules = rules.take(np.unique(rules.terms, axis=0, return_index=True)[1])
        return rules.take(np.argsort(-rules.support, kind="stable")[:_MOST_SETS])


def strength(confidence: Array, prior: float) -> Array:
    """How far a rule raises its label's log odds, times the share of the way from the prior to certainty."""
    log_odds = np.log(confidence / (1 - confidence) * (1 - prior) / prior)
    return np.asarray(log_odds * (confidence - prior) / (1 - prior))


class Association(Learner, frozen=True):
    """Class association rules: frequent sets of one to three terms that foretell a label."""

    stages: ClassVar[Mapping[str, Any]] = {
        "terms": {"method": "jieba"},
        "select": {"method": "chi", "features": 20_000},
        "weight": {"method": "boolean"},
    }
    needs_terms: ClassVar[bool] = True

    longest: Annotated[int, Meta(ge=1, le=3)] = 3
    min_support: Count = 1  # documents of the label that a rule must match
    min_confidence: Share = 0.1

    def fit(self, task: Task) -> Hyperedges:
        presence = task.vectors.ones().to_scipy()
        holders = presence.T.tocsr()
        with progress.task("Mining rules", task.targets.labels) as advance:

            def mine(label: int) -> tuple[Ints, Array]:
                members = np.flatnonzero(task.targets.classes == label)
                found = self._mine(Miner(presence, holders, members, self.min_support))
                advance()
                return found

            tables, weights = zip(*parallel.each(mine, range(task.targets.labels)), strict=True)
        labels = np.repeat(np.arange(len(tables)), list(map(len, tables)))
        return Hyperedges.of(np.vstack(tables), labels, np.concatenate(weights), len(tables), "votes")

    def _mine(self, miner: Miner) -> tuple[Ints, Array]:
        """One label's rules, as a table of edges, and their weights."""
        levels = [miner.singles()]
        while len(levels) < self.longest:
            levels.append(miner.extended(levels[-1], levels[0]))
        tables, weights = [], []
        for length, found in enumerate(levels, 1):
            rules = found.take(found.confidence >= self.min_confidence)
            tables.append(np.pad(rules.terms, ((0, 0), (0, self.longest - length)), constant_values=NO_VERTEX))
            # Longer rules overlap, with each other and with their parts, so each counts for less.
            weights.append(strength(rules.confidence, miner.prior) / length**2)
        return np.vstack(tables), np.concatenate(weights)
