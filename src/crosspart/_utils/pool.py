"""Many kernel calls side by side, one a thread."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event
from typing import TypeVar

from crosspart._utils.threads import thread_count, worker

Item = TypeVar("Item")
Result = TypeVar("Result")
QUEUED_PER_THREAD = 4  # enough that one slow item idles no thread, yet memory stays bounded
_WAKE_SECONDS = 0.2  # an endless wait does not hear Ctrl-C on every platform


def _await(future: Future[Result]) -> Result:
    while not future.done():
        wait([future], _WAKE_SECONDS)
    return future.result()


def map_in_order(
    work: Callable[[Item, int], Result],
    items: Iterable[Item],
    n_threads: int | None,
    runs_alone: Callable[[Item], bool] = lambda item: False,
) -> Iterator[Result]:
    """Yield `work(item, threads)` in order, drawing only a few items ahead.

    Items run side by side on one thread each. One for which `runs_alone` is true waits for those
    before it, and then gets all the threads.
    """
    n_threads = thread_count(n_threads)
    pending: deque[Future[Result]] = deque()
    stop = Event()
    pool = ThreadPoolExecutor(n_threads, initializer=setattr, initargs=(worker, "stop", stop))
    try:
        for item in items:
            alone = n_threads == 1 or runs_alone(item)
            most_pending = 0 if alone else QUEUED_PER_THREAD * n_threads
            while len(pending) > most_pending:
                yield _await(pending.popleft())
            if alone:
                yield work(item, n_threads)
            else:
                pending.append(pool.submit(work, item, 1))
        while pending:
            yield _await(pending.popleft())
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
