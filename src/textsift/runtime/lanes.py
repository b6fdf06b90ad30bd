"""Eight float32 values that a kernel treats as one, with one SIMD instruction per operation.

LLVM lowers the vector to what the processor has. No operation reorders arithmetic,
so every processor computes the same bits.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from textsift.arrays import Floats

LANES = 8
_CACHE_LINE = 64

_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(_INT32, LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_lanes = _LanesType()


def aligned_zeros(*shape: int) -> Floats:
    """Float32 zeros that start on a cache line, so that no row of lanes straddles two."""
    size = int(np.prod(shape))
    padded = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -padded.ctypes.data % _CACHE_LINE // 4
    return padded[start : start + size].reshape(shape)


def address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The lanes at array.flat[offset : offset + LANES], which may also be of int8."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if array.dtype == types.int8:
            place = address(context, builder, signature, arguments, _BYTES)
            return builder.sitofp(builder.load(place, align=1), _FLOATS)
        return builder.load(address(context, builder, signature, arguments, _FLOATS), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = address(context, builder, signature, arguments, _FLOATS)
        builder.store(arguments[2], place, align=4)

    return types.none(array, types.intp, _lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching array.flat[offset] into the cache. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = address(context, builder, signature, arguments, ir.IntType(8))
        prototype = ir.FunctionType(ir.VoidType(), [place.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = _INT32(0), _INT32(3), _INT32(1)
        builder.call(function, [place, for_reading, keep_close, as_data])

    return types.none(array, types.intp), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), arguments[0], _INT32(0))
        return builder.shuffle_vector(first, first, _INTEGERS([0] * LANES))

    return _lanes(types.float32), emit


@intrinsic
def nonzero(_: Any, value: Any) -> Any:
    """Whether any lane differs from zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        differs = builder.fcmp_ordered("!=", arguments[0], _FLOATS([0.0] * LANES))
        bits = ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(differs, bits), bits(0))

    return types.boolean(_lanes), emit


@intrinsic
def rough_log(_: Any, value: Any) -> Any:
    """The natural logarithm of positive lanes, to within 0.006.

    For x = 2^e (1 + m), log2 x is about e + m + 0.3466 m (1 - m).
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def times(integers: Any, factor: float) -> Any:
            return builder.fmul(builder.sitofp(integers, _FLOATS), _FLOATS([factor] * LANES))

        bits = builder.bitcast(arguments[0], _INTEGERS)
        linear = times(builder.sub(bits, _INTEGERS([127 << 23] * LANES)), 2.0**-23)
        fraction = builder.and_(bits, _INTEGERS([(1 << 23) - 1] * LANES))
        remainder = builder.sub(_INTEGERS([1 << 23] * LANES), fraction)
        bow = builder.fmul(times(fraction, 2.0**-23), times(remainder, 0.3466 * 2.0**-23))
        return builder.fmul(builder.fadd(linear, bow), _FLOATS([float(np.log(2))] * LANES))

    return _lanes(_lanes), emit


def _binary(operation: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return operation(builder, *arguments)

        return _lanes(_lanes, _lanes), emit

    return apply


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


maximum, minimum = _binary(_greater), _binary(_lesser)


def _define(operators: list[Any], instruction: str) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b))

    def select(left, right):  # type: ignore[no-untyped-def]  # Numba compares the annotations.
        if left == right == _lanes:
            return lambda left, right: apply(left, right)
        return None

    for symbol in operators:
        overload(symbol)(select)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub], "fsub")
_define([operator.mul], "fmul")
_define([operator.truediv], "fdiv")


def _across(operation: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def reduce(_: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lanes = arguments[0]
            for distance in (4, 2, 1):
                partners = _INTEGERS([lane ^ distance for lane in range(LANES)])
                lanes = operation(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
            return builder.extract_element(lanes, _INT32(0))

        return types.float32(_lanes), emit

    return reduce


total = _across(lambda builder, a, b: builder.fadd(a, b))
highest = _across(_greater)


@intrinsic
def exp(_: Any, value: Any) -> Any:
    """To within a few units in the last place, for lanes clipped to within 60 of zero.

    With n the nearest whole number to x / ln 2, e^x is 2^n times Taylor's series in x - n ln 2.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def each(number: float) -> Any:
            return _FLOATS([float(np.float32(number))] * LANES)

        x = _lesser(builder, _greater(builder, arguments[0], each(-60)), each(60))
        # Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the low bits.
        shifted = builder.fadd(builder.fmul(x, each(1 / math.log(2))), each(1.5 * 2**23))
        whole = builder.fsub(shifted, each(1.5 * 2**23))
        for part in (355 / 512, math.log(2) - 355 / 512):
            x = builder.fsub(x, builder.fmul(whole, each(part)))
        series = each(1 / math.factorial(6))
        for power in reversed(range(6)):
            series = builder.fadd(builder.fmul(series, x), each(1 / math.factorial(power)))
        exponent = builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS([23] * LANES))
        return builder.bitcast(builder.add(builder.bitcast(series, _INTEGERS), exponent), _FLOATS)

    return _lanes(_lanes), emit


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        prototype = ir.FunctionType(_FLOATS, [_FLOATS])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.sqrt.v8f32")
        return builder.call(function, arguments)

    return _lanes(_lanes), emit
