"""RON's learning rule: a sample grows a node, or moves those near it; nodes that meet merge, and idle ones go.

Centres are dense and samples sparse, so moving a centre outright would cost a step for every feature. Instead

    centre[j] = scale[j] · basis[:, j] + Σ pending[i, j] · sample[i]

over the samples i in the window, and a sample is added to the basis only as it leaves. Every dot product among
samples and centres is kept up to date from the others, so no step passes over all the features.
"""

from typing import NamedTuple

import numpy as np

from wenlei.arrays import Array, Floats, Ints, Offsets, Rows
from wenlei.kernels import inner, kernel
from wenlei.scorers.rbf import RbfNetwork

WEIGHT_RATE, CENTRE_RATE, WIDTH_RATE, BIAS_RATE = 0.2, 0.5, 0.05, 0.02
#: As multiples of the radius.
NARROWEST, WIDEST, MERGE_DISTANCE = 0.1, 10.0, 0.3
#: Two widths are alike if they differ by less than this share of the larger.
MERGE_WIDTHS = 0.1

#: Many active nodes that each correct the same error overshoot it. Past this load their steps are cut.
_STABLE_LOAD = 1.5
_NODES, _STEPS = 0, 1


class Settings(NamedTuple):
    radius: float  # the paper's δ
    error: float  # its ε
    window: int
    idle: int  # samples after which an unused node is deleted
    nodes: int  # the most that there can be


class _State(NamedTuple):
    """Axes: f a feature, j a node, i a slot of the window, k a label."""

    counters: Offsets
    basis: Floats  # f, j
    scale: Array  # j
    pending: Array  # i, j
    widths: Array  # j
    weights: Array  # j, k
    bias: Array  # k
    last_used: Offsets  # j
    node_dots: Array  # j, j
    dots: Array  # i, j
    activations: Array  # i, j
    samples: Offsets  # i: a row of the vectors
    sample_dots: Array  # i, i
    errors: Array  # i, k
    # The rest is scratch space.
    dense: Floats  # f
    sums: Floats  # j
    line: Array  # j
    active: Offsets  # j
    forgetting: Array  # i
    pulls: Array  # j, i
    weight_steps: Array  # j, k
    width_steps: Array  # j


@inner
def _square_distance(s: _State, slot: int, node: int) -> float:
    return max(s.sample_dots[slot, slot] - 2 * s.dots[slot, node] + s.node_dots[node, node], 0.0)


@inner
def _add_scaled(target: Array, factor: float, source: Array, length: int) -> None:
    for position in range(length):
        target[position] += factor * source[position]


@inner
def _activate(s: _State, slot: int, node: int) -> None:
    """Put a node's output into a sample's error."""
    s.activations[slot, node] = np.exp(-_square_distance(s, slot, node) / s.widths[node] ** 2)
    _add_scaled(s.errors[slot], -s.activations[slot, node], s.weights[node], len(s.bias))


@inner
def _connect(s: _State, node: int) -> None:
    for slot in range(len(s.samples)):
        _activate(s, slot, node)


@inner
def _disconnect(s: _State, node: int) -> None:
    """Take a node's output out of the window's errors, before the node changes."""
    for slot in range(len(s.samples)):
        _add_scaled(s.errors[slot], s.activations[slot, node], s.weights[node], len(s.bias))


@kernel
def _push(s: _State, offsets: Offsets, columns: Ints, values: Floats, slot: int, sample: int) -> None:
    """Put a sample in the place of the window's oldest, and find its dot products."""
    nodes, leaving = s.counters[_NODES], s.samples[slot]
    if leaving >= 0:
        for node in range(nodes):
            s.sums[node], s.pending[slot, node] = s.pending[slot, node] / s.scale[node], 0
        for entry in range(offsets[leaving], offsets[leaving + 1]):
            _add_scaled(s.basis[columns[entry]], values[entry], s.sums, nodes)
    s.samples[slot] = sample
    for node in range(nodes):
        s.sums[node] = 0
    for entry in range(offsets[sample], offsets[sample + 1]):
        s.dense[columns[entry]] = values[entry]
        _add_scaled(s.sums, values[entry], s.basis[columns[entry]], nodes)
    for node in range(nodes):
        s.dots[slot, node] = s.scale[node] * s.sums[node]
    for other in range(len(s.samples)):
        if s.samples[other] >= 0:
            dot = 0.0
            for entry in range(np.uint64(offsets[s.samples[other]]), np.uint64(offsets[s.samples[other] + 1])):
                dot += values[entry] * s.dense[np.uint32(columns[entry])]
            s.sample_dots[slot, other] = s.sample_dots[other, slot] = dot
            _add_scaled(s.dots[slot], dot, s.pending[other], nodes)
    for entry in range(offsets[sample], offsets[sample + 1]):
        s.dense[columns[entry]] = 0


@kernel
def _move(s: _State, node: int, kept: float, pulls: Array) -> None:
    """Set a centre to `kept` times itself, plus the window's samples times `pulls`."""
    nodes, slots = s.counters[_NODES], len(s.samples)
    for other in range(nodes):
        s.line[other] = kept * s.node_dots[node, other]
    for slot in range(slots):
        _add_scaled(s.line, pulls[slot], s.dots[slot], nodes)
    s.line[node] *= kept
    for slot in range(slots):
        dot = kept * s.dots[slot, node]
        for other in range(slots):
            dot += pulls[other] * s.sample_dots[slot, other]
        s.dots[slot, node] = dot
        s.line[node] += pulls[slot] * dot
        s.pending[slot, node] = kept * s.pending[slot, node] + pulls[slot]
    for other in range(nodes):
        s.node_dots[node, other] = s.node_dots[other, node] = s.line[other]
    s.scale[node] *= kept
    if not 1e-3 < abs(s.scale[node]) < 1e3:  # a leaving sample is divided by it
        for feature in range(len(s.basis)):
            s.basis[feature, node] *= s.scale[node]
        s.scale[node] = 1


@kernel
def _grow(s: _State, slot: int, width: float) -> None:
    """A node on the newest sample, which cancels its error."""
    node = s.counters[_NODES]
    s.counters[_NODES] += 1
    for other in range(len(s.samples)):
        s.pulls[0, other] = other == slot
    _move(s, node, 0.0, s.pulls[0])
    s.widths[node], s.last_used[node] = width, s.counters[_STEPS]
    for label in range(len(s.bias)):
        s.weights[node, label] = s.errors[slot, label]
    _connect(s, node)


@kernel
def _adjust(s: _State, active: Offsets, rate: float, radius: float) -> None:
    """One step down the gradient of the window's loss, for the active nodes and the bias."""
    slots, labels, load = len(s.samples), len(s.bias), 0.0
    for node in active:
        s.width_steps[node] = 0
        for label in range(labels):
            s.weight_steps[node, label] = 0
        for slot in range(slots):
            share, agreement = s.forgetting[slot] * s.activations[slot, node], 0.0
            for label in range(labels):
                agreement += s.errors[slot, label] * s.weights[node, label]
            pull = rate * 2 * share * agreement / s.widths[node] ** 2
            s.pulls[node, slot] = CENTRE_RATE * pull
            s.width_steps[node] += WIDTH_RATE * pull * _square_distance(s, slot, node) / s.widths[node]
            _add_scaled(s.weight_steps[node], rate * WEIGHT_RATE * share, s.errors[slot], labels)
            load += rate * WEIGHT_RATE * share * s.activations[slot, node]
    for label in range(labels):
        step = 0.0
        for slot in range(slots):
            step += rate * BIAS_RATE * s.forgetting[slot] * s.errors[slot, label]
        s.bias[label] += step
        for slot in range(slots):
            s.errors[slot, label] -= step
    for node in active:
        _disconnect(s, node)
        kept = 1.0
        for slot in range(slots):
            kept -= s.pulls[node, slot]
        _move(s, node, kept, s.pulls[node])
        s.widths[node] = min(max(s.widths[node] + s.width_steps[node], NARROWEST * radius), WIDEST * radius)
        _add_scaled(s.weights[node], _STABLE_LOAD / max(load, _STABLE_LOAD), s.weight_steps[node], labels)
        s.last_used[node] = s.counters[_STEPS]
        _connect(s, node)


@kernel
def _blend(s: _State, node: int, other: int, share: float) -> None:
    """Move a node's centre and width a share of the way to another's."""
    own, theirs = (1 - share) * s.scale[node], share * s.scale[other]
    for feature in range(len(s.basis)):
        s.basis[feature, node] = own * s.basis[feature, node] + theirs * s.basis[feature, other]
    s.scale[node] = 1
    s.widths[node] += share * (s.widths[other] - s.widths[node])
    for slot in range(len(s.samples)):
        s.pending[slot, node] += share * (s.pending[slot, other] - s.pending[slot, node])
        s.dots[slot, node] += share * (s.dots[slot, other] - s.dots[slot, node])
    for third in range(s.counters[_NODES]):
        s.node_dots[node, third] += share * (s.node_dots[other, third] - s.node_dots[node, third])
    for third in range(s.counters[_NODES]):
        s.node_dots[third, node] += share * (s.node_dots[third, other] - s.node_dots[third, node])


@kernel
def _delete(s: _State, node: int) -> None:
    """The last node takes its place."""
    last = s.counters[_NODES] - 1
    _disconnect(s, node)
    _blend(s, node, last, 1.0)
    s.last_used[node] = s.last_used[last]
    for label in range(len(s.bias)):
        s.weights[node, label] = s.weights[last, label]
    for slot in range(len(s.samples)):
        s.activations[slot, node] = s.activations[slot, last]
    s.counters[_NODES] = last


@inner
def _nearest_node(s: _State, node: int) -> tuple[int, float]:
    nearest, least = node, np.inf
    for other in range(s.counters[_NODES]):
        square = s.node_dots[node, node] - 2 * s.node_dots[node, other] + s.node_dots[other, other]
        if square < least and other != node:
            nearest, least = other, square
    return nearest, least


@kernel
def _merge_if_alike(s: _State, node: int, radius: float) -> None:
    other, square = _nearest_node(s, node)
    if square >= (MERGE_DISTANCE * radius) ** 2 or _nearest_node(s, other)[0] != node:
        return
    if abs(s.widths[node] - s.widths[other]) <= MERGE_WIDTHS * max(s.widths[node], s.widths[other]):
        _disconnect(s, node)
        _blend(s, node, other, 0.5)
        _add_scaled(s.weights[node], 1.0, s.weights[other], len(s.bias))
        s.last_used[node] = s.counters[_STEPS]
        _connect(s, node)
        _delete(s, other)


@inner
def _judge(s: _State, slot: int, labels: Ints, targets: Floats) -> tuple[bool, float]:
    """Find the newest sample's error. Returns whether the highest output is a true label's, and the error's length."""
    errors, leader, right, square = s.errors[slot], 0, False, 0.0
    for label in range(len(errors)):
        errors[label] = -s.bias[label]
    for node in range(s.counters[_NODES]):
        _activate(s, slot, node)
    for label in range(len(errors)):
        leader = label if errors[label] < errors[leader] else leader
    for entry in range(len(labels)):
        errors[labels[entry]] += targets[entry]
        right |= labels[entry] == leader and targets[entry] > 0.5
    for label in range(len(errors)):
        square += errors[label] ** 2
    return right, np.sqrt(square)


@kernel
def _learn(
    s: _State, settings: Settings, vectors: Rows, targets: Rows, order: Offsets, rate: float, right: Array
) -> None:
    slots = len(s.samples)
    for position in range(len(order)):
        sample, slot = order[position], s.counters[_STEPS] % slots
        s.counters[_STEPS] += 1
        _push(s, vectors.offsets, vectors.columns, vectors.values, slot, sample)
        first, last = targets.offsets[sample], targets.offsets[sample + 1]
        right[position], error = _judge(s, slot, targets.columns[first:last], targets.values[first:last])
        nodes, active, nearest, least = s.counters[_NODES], 0, 0, np.inf
        for node in range(nodes):
            square = _square_distance(s, slot, node)
            if square < least:
                nearest, least = node, square
            if square <= settings.radius**2:
                s.active[active] = node
                active += 1
        if not nodes or (not active and error > settings.error and nodes < settings.nodes):
            _grow(s, slot, np.sqrt(least) if nodes else settings.radius)
        else:
            if not active:
                s.active[0], active = nearest, 1
            length = min(s.counters[_STEPS], slots)
            for other in range(slots):
                s.forgetting[other] = 2 * max(length - (slot - other) % slots, 0) / (length * (length + 1))
            _adjust(s, s.active[:active], rate, settings.radius)
            _merge_if_alike(s, nearest, settings.radius)
        for node in range(s.counters[_NODES] - 1, -1, -1):  # the node just used always stays
            if s.counters[_STEPS] - s.last_used[node] > settings.idle:
                _delete(s, node)


class OnlineNetwork:
    """A network that learns from the rows of `vectors`, which have unit length, in any order that it is given."""

    def __init__(self, vectors: Rows, targets: Rows, settings: Settings, start: RbfNetwork | None = None) -> None:
        known = len(start.widths) if start else 0
        self._vectors, self._targets, self._settings = vectors, targets, settings
        f, j, i, k = vectors.width, max(settings.nodes, known), settings.window, targets.width
        self._state = s = _State(
            counters=np.array([known, 0], np.int64),
            basis=np.zeros((f, j), np.float32),
            scale=np.ones(j),
            pending=np.zeros((i, j)),
            widths=np.zeros(j),
            weights=np.zeros((j, k)),
            bias=np.full(k, 1 / k),
            last_used=np.zeros(j, np.int64),
            node_dots=np.zeros((j, j)),
            dots=np.zeros((i, j)),
            activations=np.zeros((i, j)),
            samples=np.full(i, -1, np.int64),
            sample_dots=np.zeros((i, i)),
            errors=np.zeros((i, k)),
            dense=np.zeros(f, np.float32),
            sums=np.zeros(j, np.float32),
            line=np.zeros(j),
            active=np.zeros(j, np.int64),
            forgetting=np.zeros(i),
            pulls=np.zeros((j, i)),
            weight_steps=np.zeros((j, k)),
            width_steps=np.zeros(j),
        )
        if start:
            centres = start.centres.astype(np.float64)
            s.basis[:, :known], s.node_dots[:known, :known] = centres, centres.T @ centres
            s.widths[:known], s.weights[:known], s.bias[:] = start.widths, start.weights, start.bias

    @property
    def nodes(self) -> int:
        return int(self._state.counters[_NODES])

    def learn(self, samples: Offsets, rate: float = 1.0) -> Array:
        """Take some rows one by one. Returns whether each was classified rightly, just before it was learnt."""
        right = np.empty(len(samples), bool)
        _learn(self._state, self._settings, self._vectors, self._targets, samples, float(rate), right)
        return right

    def network(self) -> RbfNetwork:
        s, nodes = self._state, self.nodes
        filled = s.samples >= 0
        pending = self._vectors.take(s.samples[filled]).to_scipy().T @ s.pending[filled, :nodes]
        parts = (s.basis[:, :nodes] * s.scale[:nodes] + pending, s.widths[:nodes], s.weights[:nodes], s.bias)
        centres, widths, weights, bias = (np.array(part, np.float32, order="C") for part in parts)
        return RbfNetwork(centres, widths, weights, bias, self._settings.radius)
