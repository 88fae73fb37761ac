"""Threads for work that is only quicker beside the caller's own."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class SideThreads(ThreadPoolExecutor):
    """A pool takes no work once it is shut down, or the main thread has returned. Then the caller does it itself."""

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        try:
            return super().submit(work, *args, **kwargs)
        except RuntimeError as error:
            if "shutdown" not in str(error):
                raise
        done: Future[T] = Future()
        done.set_result(work(*args, **kwargs))
        return done
