"""Kernels' ways to read many bytes at once. The array must go on for `OVERRUN` bytes more."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from textsift.runtime.lanes import address

OVERRUN = 32

_BYTES = ir.VectorType(ir.IntType(8), OVERRUN)


@intrinsic
def distance_to(_: Any, array: Any, offset: Any, first: Any, second: Any, third: Any) -> Any:
    """How far from `offset` the next of three bytes lies, or OVERRUN if it is no nearer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        window = builder.load(address(context, builder, signature, arguments, _BYTES), align=1)
        found = ir.IntType(OVERRUN)(0)
        everywhere = ir.VectorType(ir.IntType(32), OVERRUN)(None)
        for byte in arguments[2:]:
            wanted = builder.insert_element(_BYTES(ir.Undefined), byte, ir.IntType(32)(0))
            equal = builder.icmp_unsigned(
                "==", window, builder.shuffle_vector(wanted, wanted, everywhere)
            )
            found = builder.or_(found, builder.bitcast(equal, found.type))
        return builder.zext(builder.cttz(found, ir.IntType(1)(0)), ir.IntType(64))

    return types.int64(array, types.intp, types.uint8, types.uint8, types.uint8), emit


@intrinsic
def load_eight(_: Any, array: Any, offset: Any) -> Any:
    """The eight bytes from `offset`, as one number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            address(context, builder, signature, arguments, ir.IntType(64)), align=1
        )

    return types.uint64(array, types.intp), emit


@intrinsic
def store_eight(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = address(context, builder, signature, arguments, ir.IntType(64))
        builder.store(arguments[2], place, align=1)

    return types.none(array, types.intp, types.uint64), emit


@intrinsic
def lowest_bit(_: Any, value: Any) -> Any:
    """The place of the lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), emit
