"""Working on several threads: pools that can be left early, and keeping libraries out of each other's way."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from threadpoolctl import ThreadpoolController

__all__ = ["lazy", "side_by_side", "single_threaded_blas", "step_pool", "taking_turns", "thread_pool"]

T = TypeVar("T")
_REQUESTS_AT_ONCE = 8
_lock = threading.Lock()
_turn = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0
_controller = cache(ThreadpoolController)


@contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Yield a pool. Leaving drops its queue, and waits for work that has begun, unless the reason is Ctrl-C."""
    pool = ThreadPoolExecutor(threads)
    interrupted = False
    try:
        yield pool
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        pool.shutdown(wait=not interrupted, cancel_futures=True)


def step_pool(threads: int) -> Executor:
    """Return a pool to `map` many short steps on. With one thread that is the caller's, so no step is handed over."""
    return ThreadPoolExecutor(threads) if threads > 1 else _CallersThread()


class _CallersThread(Executor):
    def submit(self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        done: Future[T] = Future()
        done.set_result(work(*arguments, **options))
        return done


def side_by_side(work: Callable[..., T], *arguments: Iterable[Any], threads: int = _REQUESTS_AT_ONCE) -> list[T]:
    """Return what `map` would, from several threads. Their default number suits work that waits for a store."""
    with thread_pool(threads) as pool:
        return list(pool.map(work, *arguments))


def taking_turns(items: Iterable[T]) -> Iterator[T]:
    """Yield the items, which only one thread at a time makes.

    It is for work of many short system calls. Threads hand each other the GIL at each, and that takes longer.
    """
    remaining = iter(items)
    while True:
        with _turn:
            made = list(islice(remaining, 1))
        if not made:
            return
        yield made.pop()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS to one thread: its idle threads spin, and small matrices gain nothing from them."""
    global _blas_users  # the limit is process-wide, so the first thread in sets it and the last one out lifts it
    with _lock:
        if not _blas_users:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


class _Lazy(Generic[T]):
    """`cached_property` without its lock, which before Python 3.12 makes all instances wait for each other."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return instance.__dict__.setdefault(self._compute.__name__, self._compute(instance))


if TYPE_CHECKING:
    from functools import cached_property as lazy
else:
    lazy = _Lazy
