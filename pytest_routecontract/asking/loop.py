"""The event loop that async routers run on.

It is one loop for the whole run, because a client keeps its connections on the loop that opened them. If an async
fixture has set a loop, it is that one.
"""

import asyncio
import atexit
import functools
import threading
import warnings
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

_T = TypeVar("_T")

_thread = threading.local()


def wait_for(awaitable: Awaitable[_T]) -> _T:
    async def result() -> _T:
        return await awaitable

    if shared := getattr(_thread, "loop", None):
        return asyncio.run_coroutine_threadsafe(result(), shared).result()
    return _current_loop().run_until_complete(result())


def in_threads(jobs: Sequence[Callable[[], _T]], threads: int) -> list[_T]:
    """Run the jobs side by side. This thread runs the loop meanwhile, for whatever they have to await."""
    loop = _current_loop()
    pool = ThreadPoolExecutor(threads, "routecontract", initializer=setattr, initargs=(_thread, "loop", loop))
    try:
        futures: list[Any] = [loop.run_in_executor(pool, job) for job in jobs]
        return list(loop.run_until_complete(asyncio.gather(*futures)))
    except BaseException:
        # Threads that wait for the loop would otherwise keep the process alive after Ctrl-C.
        pool.shutdown(wait=False, cancel_futures=True)
        tasks = asyncio.all_tasks(loop)
        for task in tasks:
            task.cancel()
        if tasks:
            loop.run_until_complete(asyncio.wait(tasks))
        raise
    finally:
        pool.shutdown(wait=False)


def _current_loop() -> asyncio.AbstractEventLoop:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", DeprecationWarning)  # raised where Python would make a loop for us
            loop = asyncio.get_event_loop()
    except (RuntimeError, DeprecationWarning):
        return _own_loop()
    return _own_loop() if loop.is_closed() else loop


@functools.cache
def _own_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    atexit.register(loop.close)
    return loop
