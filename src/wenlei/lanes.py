"""Sixteen floats as one value inside kernels, a class to a lane.

LLVM maps them to whatever vector registers the processor has. Numba does not vectorise loops this short itself.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from wenlei.arrays import Array, Floats
from wenlei.kernels import intrinsic

LANES = 16

_CACHE_LINE = 64
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def lanes_table(rows: int, fill: Array | float = 0.0, rest: float = 0.0) -> Floats:
    """A (rows, LANES) table in which each row is one cache line. Lanes that `fill` does not reach hold `rest`."""
    memory = np.zeros((rows + 1) * LANES, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    table = memory[start : start + rows * LANES].reshape(rows, LANES)
    if rest:
        table[:] = rest
    if isinstance(fill, np.ndarray):
        table[:, : fill.shape[1]] = fill
    return table


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Where element `args[1]` of the contiguous array `args[0]` lies, counting through all its axes."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The 16 numbers from flat position `start`, as floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        address = builder.bitcast(_address(context, builder, signature, args), stored.as_pointer())
        value = builder.load(address, align=1, typ=stored)
        return value if array.dtype == types.float32 else builder.sitofp(value, _VECTOR)

    return _lanes(array, start), generate


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    """Write 16 floats from flat position `start`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), _VECTOR.as_pointer())
        builder.store(args[2], address, align=1)

    return (types.void(array, start, value), generate) if array.dtype == types.float32 else None


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start fetching an element that is needed soon. A position past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, into every cache, as data

    return types.void(array, position), generate


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), context.cast(builder, args[0], number, types.float32), _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))

    return _lanes(number), generate


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _lanes(left, right), generate


@intrinsic
def any_nonzero(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("!=", args[0], _VECTOR(None)), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(value), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _lanes if left == right == _lanes else None)
    lower_builtin(operation, _lanes, _lanes)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
