"""The one way kernels are compiled, and a hint that numba lacks."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk where that is possible.

    A first run waits for the compiler. So kernels are plain loops, and leave sorting, copying slices and making arrays
    to NumPy: numba takes seconds over the first two, and as long over an array as over a loop.
    """
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    # Code shipped to executors in a zip has no folder for numba's cache.
    if ".zip" not in function.__code__.co_filename:
        with suppress(RuntimeError):  # neither the package's folder nor the user's cache folder is writable
            return cast(Function, numba.njit(cache=True, **options)(function))
    return cast(Function, numba.njit(**options)(function))


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(data, [context.cast(builder, arguments[1], index, numba.int64)])
        pointer = builder.bitcast(address, ir.IntType(8).as_pointer())
        flag = ir.IntType(32)
        hint = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
        for_reading, all_levels, as_data = flag(0), flag(3), flag(1)
        function = get_or_insert_function(builder.module, hint, "llvm.prefetch")
        builder.call(function, [pointer, for_reading, all_levels, as_data])

    return numba.void(array, index), generate
