"""Sending work to a Dask cluster: single tasks, and a whole batch of fits."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from distributed import Client, Future

from crosspart._utils.pool import QUEUED_PER_THREAD

if TYPE_CHECKING:  # workers of a fit over blocks need not import scikit-learn
    from crosspart.cluster.clusterer import Clusterer
    from crosspart.cluster.jobs import FitFailure, Job


def submit(
    client: Client, function: Callable[..., object], *arguments: object, worker: str | None = None
) -> Future:
    """Start a task, on `worker` for as long as that lives."""
    # Data goes in the task itself, not by `scatter`, so that Dask can resend it if a worker dies.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        if worker is None:
            return client.submit(function, *arguments, pure=False)
        return client.submit(
            function, *arguments, pure=False, workers=[worker], allow_other_workers=True
        )


def run_jobs(jobs: Iterator["Job"], client: Client) -> Iterator["Clusterer | FitFailure"]:
    """Yield each job's result in order, with only a few jobs a thread under way at a time."""
    most_pending = QUEUED_PER_THREAD * max(sum(client.nthreads().values()), 1)
    pending: deque[Future] = deque()
    for job in jobs:
        pending.append(submit(client, job.run, 1))  # on one thread
        if len(pending) >= most_pending:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
