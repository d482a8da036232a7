"""The one way kernels are compiled, and a hint that numba lacks."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.cgutils import get_or_insert_function
from numba.core.runtime import rtsys
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
_NEWEST_NUMBA_TESTED = (0, 68)
"""A later one keeps its own cache, since ours relies on its internals."""


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk where that is possible.

    A first run waits for the compiler. So kernels are plain loops, and leave sorting, copying slices and making arrays
    to NumPy: numba takes seconds over the first two, and as long over an array as over a loop.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # Code shipped to executors in a zip has no folder for numba's cache.
    if ".zip" not in function.__code__.co_filename:
        with suppress(RuntimeError):  # neither the package's folder nor the user's cache folder is writable
            dispatcher.enable_caching()
            if numba.version_info.short <= _NEWEST_NUMBA_TESTED:
                dispatcher._cache = _CacheWithoutCompiler(function)
    return cast(Function, dispatcher)


class _CacheWithoutCompiler(FunctionCache):
    """numba's own cache sets up the whole compiler before it loads anything, which takes half a second.

    Machine code needs only the runtime. A kernel that is not on disk sets up the compiler as usual.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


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
