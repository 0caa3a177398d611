"""The one place where a thread count is chosen."""

import os
import threading
from functools import cache
from numbers import Integral
from pathlib import Path

from crosspart import _core

MAX_THREADS = 1024
_FORKED_WITHOUT_EXEC = 0x40
# Ctrl-C reaches only the main thread. A pool gives its workers an Event as `stop`, which ends their fits once set.
worker = threading.local()


def _began_as_fork() -> bool:
    """Whether Linux says this process is a fork, which matters if it is the first to import us."""
    try:
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return False
    return bool(int(fields[6]) & _FORKED_WITHOUT_EXEC)


# GNU OpenMP hangs in a forked child whose parent has used it, and other libraries may share our copy.
if _began_as_fork():
    _core.forbid_threads()


@cache
def _usable_cpus() -> int:
    """The processors we may use. OpenMP sees the affinity mask, but not a container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def thread_count(n_threads: int | None = None) -> int:
    """The threads a kernel will use. None or -1 obeys threadpoolctl, OMP_NUM_THREADS and CPU quotas."""
    if n_threads is None or n_threads == -1:
        allowed = _core.openmp_threads()
        return (
            allowed
            if allowed == 1 or "OMP_NUM_THREADS" in os.environ
            else min(allowed, _usable_cpus())
        )
    if not isinstance(n_threads, Integral) or not 1 <= n_threads <= MAX_THREADS:
        raise ValueError(
            f"n_threads must be None or a whole number from 1 to {MAX_THREADS}, not {n_threads!r}"
        )
    return _core.permitted_threads(n_threads)
