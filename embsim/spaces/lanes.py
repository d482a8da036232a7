"""Blocks of 16 vectors, stored with a row for each word, and the steps by which kernels work on one row at a time.

LLVM does not vectorise the plain loops, so a row is declared to it as one vector of 16 floats. numba's cache watches
only a kernel's own file: after a change here, remove `__pycache__`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from embsim.arrays import Floats

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_CACHE_LINE = 64


def aligned_block(rows: int) -> Floats:
    """Each row fills exactly one cache line."""
    raw = np.empty(rows * WIDTH * 4 + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + rows * WIDTH * 4].view(np.float32).reshape(rows, WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("float32x16")


_lanes = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic
def zero(_: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, [0.0] * WIDTH)


@intrinsic
def load(_: Any, block: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), typ=_VECTOR, align=4)

    return _lanes(block, row), generate


@intrinsic
def store(_: Any, block: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=4)

    return types.void(block, row, value), generate


@intrinsic
def add_scaled(_: Any, total: Any, scale: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first_lane = builder.insert_element(ir.Constant(_VECTOR, None), arguments[1], ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)
        scales = builder.shuffle_vector(first_lane, first_lane, everywhere)
        scaled = builder.fmul(scales, arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], scaled, flags=["contract"])

    return _lanes(total, types.float32, vector), generate
