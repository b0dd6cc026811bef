"""Running `nogil` kernels on every core, from an ordinary thread pool."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

from wenlei.errors import OptionError

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 256
_WORTH_A_THREAD = 50_000

_limit: ContextVar[int | None] = ContextVar("threads", default=None)
_stops: ContextVar[tuple[threading.Event, ...]] = ContextVar("stops", default=())  # of each enclosing `each`


@contextmanager
def limit(threads: int | None) -> Iterator[None]:
    """Use at most `threads` threads inside this block; None changes nothing."""
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise OptionError(f"threads must be a whole number from 1 up, not {threads!r}.")
    token = _limit.set(threads or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(_limit.get() or cores, MAX_THREADS)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="wenlei")  # threads start only as they are needed


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool but not its threads


def each(work: Callable[[T], R], items: Sequence[T], at_once: int = MAX_THREADS) -> list[R]:
    """`[work(item) for item in items]`, shared among the threads. Nested calls split what threads are left."""
    threads = thread_count() if len(items) > 1 else 1
    workers = min(threads, len(items), at_once)
    if workers < 2:
        return [work(item) for item in items]
    results: dict[int, R] = {}
    failures: list[BaseException] = []
    waiting = iter(range(len(items)))
    stop = threading.Event()

    def drain() -> None:
        _limit.set(threads // workers)
        _stops.set((*_stops.get(), stop))
        try:
            for index in waiting:
                check_stopped()
                results[index] = work(items[index])
        except BaseException as failure:
            failures.append(failure)
            stop.set()

    helpers = [_pool().submit(copy_context().run, drain) for _ in range(workers - 1)]
    copy_context().run(drain)
    try:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except KeyboardInterrupt:
        stop.set()
        raise
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, CancelledError))
    return [results[index] for index in range(len(items))]


def check_stopped() -> None:
    """End a long item early once another thread has failed, or the user has pressed Ctrl-C."""
    if any(stop.is_set() for stop in _stops.get()):
        raise CancelledError


def spans(length: int, step: int) -> list[slice]:
    """Consecutive slices of at most `step` that cover `length`."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def shares(length: int, cost: int) -> list[slice]:
    """`length` items cut into a slice a thread; or a single slice, if their `cost` in simple steps is small."""
    threads = thread_count() if cost > _WORTH_A_THREAD else 1
    return spans(length, max(1, -(-length // threads))) or [slice(0, 0)]
