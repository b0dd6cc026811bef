"""How much a term says about each class: the selectors' formulas. Every result has shape (terms, classes)."""

import numpy as np

from wenlei.arrays import Array
from wenlei.features.statistics import Contingency


def _smoothed(table: Contingency) -> Contingency:
    """The table with two more documents, one with the term and one without, each split among the classes by size.

    That keeps logarithms finite. Adding the same amount to each cell would credit a small class with terms it lacks.
    """
    a, b, c, d = table
    inside = (a + c + 0.5) / (table.documents + 1)  # never 0 or 1, even for a label that every document has
    return Contingency(a + inside, b + 1 - inside, c + inside, d + 1 - inside)


def _information(cell: Array, row: Array, column: Array, documents: Array) -> Array:
    """P(x, y) ln(P(x, y) / (P(x) P(y))) for one cell of the table, with 0 ln 0 = 0."""
    ratio = np.where(cell > 0, cell * documents / np.maximum(row * column, 1), 1)
    return np.asarray(cell / documents * np.log(ratio))


def chi_square(table: Contingency) -> Array:
    """The CHI statistic; 0 where a margin of the table is empty."""
    a, b, c, d = table
    margins = (a + c) * (b + d) * (a + b) * (c + d)
    return np.asarray(table.documents * (a * d - b * c) ** 2 / np.maximum(margins, 1))


def improved_chi_square(table: Contingency) -> Array:
    return np.asarray(np.log(table.documents / (table.a + table.b)) * chi_square(table))


def cross_entropy(table: Contingency) -> Array:
    """P(t) P(c | t) ln(P(c | t) / P(c))."""
    a, b, c, _ = table
    return _information(a, a + b, a + c, table.documents)


def information_gain(table: Contingency) -> Array:
    """Each class's share of H(class) − P(t) H(class | t) − P(not t) H(class | not t)."""
    a, _, c, d = table
    return np.asarray(cross_entropy(table) + _information(c, c + d, a + c, table.documents))


def mutual_information(table: Contingency) -> Array:
    a, b, c, d = _smoothed(table)
    return np.asarray(np.log(a * (a + b + c + d) / ((a + c) * (a + b))))


def weight_of_evidence(table: Contingency) -> Array:
    """P(t) P(c) |ln(odds(c | t) / odds(c))|."""
    a, b, c, d = _smoothed(table)
    shares = (table.a + table.b) * (table.a + table.c) / table.documents**2
    return np.asarray(shares * np.abs(np.log(a / b * (b + d) / (a + c))))


def odds_ratio(table: Contingency) -> Array:
    """Log odds of a term inside each class against outside it."""
    a, b, c, d = _smoothed(table)
    return np.asarray(np.log(a * d / (b * c)))
