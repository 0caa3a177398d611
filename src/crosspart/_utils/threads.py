"""The one place where a thread count is chosen."""

import os
import threading
from functools import cache
from numbers import Integral
from pathlib import Path

from crosspart import _core

MAX_THREADS = 1024  # more than any machine has; a larger number is a mistake
# In /proc/self/stat, the seventh field after the command's name holds the kernel's flags.
_FLAGS_FIELD = 6
_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC

# Ctrl-C reaches only the main thread. A pool gives its workers an Event as `stop`, which ends
# their fits once it is set.
worker = threading.local()


def _began_as_fork() -> bool:
    """Ask Linux whether this process is a fork. It matters if the parent never imported us."""
    try:
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return False
    return bool(int(fields[_FLAGS_FIELD]) & _FORKED_WITHOUT_EXEC)


# GNU OpenMP hangs in a forked child whose parent has used it, and other libraries may share
# our copy of it.
if _began_as_fork():
    _core.forbid_threads()


@cache
def _usable_cpus() -> int:
    """Count the processors we may use. OpenMP sees the affinity mask, but no container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def thread_count(n_threads: int | None = None) -> int:
    """Return the number of threads that a kernel would use.

    Parameters
    ----------
    n_threads : int or None, default=None
        The number wanted. None or -1 means as many as threadpoolctl, ``OMP_NUM_THREADS``, the CPU
        affinity and a container's quota allow.

    Returns
    -------
    int
        It is always 1 in a forked child, and in a build without OpenMP.

    Examples
    --------
    >>> from threadpoolctl import threadpool_limits
    >>> from crosspart import kernels
    >>> with threadpool_limits(1):
    ...     kernels.thread_count()
    1
    """
    if n_threads is None or n_threads == -1:
        allowed = _core.openmp_threads()
        if allowed == 1 or "OMP_NUM_THREADS" in os.environ:
            return allowed
        return min(allowed, _usable_cpus())
    if not isinstance(n_threads, int | Integral) or not 1 <= n_threads <= MAX_THREADS:
        raise ValueError(
            f"n_threads must be None or a whole number from 1 to {MAX_THREADS}, not {n_threads!r}"
        )
    return _core.permitted_threads(n_threads)
