# Whether this process may start threads. `_utils/threads.py` decides how many to use.
#
# Needs: common/platform.pxi
# Provides: limit_threads

import os

cdef bint threads_forbidden = False


cdef inline int limit_threads(int wanted) noexcept nogil:
    """Return `wanted`, but at least 1, and just 1 where threads cannot be used."""
    if threads_forbidden or not OPENMP_VERSION:
        return 1
    return max(wanted, 1)


def permitted_threads(int wanted):
    """Return how many threads a kernel may use, when it is asked to use `wanted`."""
    return limit_threads(wanted)


def openmp_threads():
    """Return OpenMP's default number of threads, or 1 where they cannot be used."""
    return limit_threads(openmp_max_threads())


def forbid_threads():
    """Hold every later call in this process to one thread."""
    global threads_forbidden
    threads_forbidden = True


# GNU OpenMP hangs in a forked child if the parent has already started its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=forbid_threads)
