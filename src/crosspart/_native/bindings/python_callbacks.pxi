# Calling Python from inside a fit, which runs without the GIL.
#
# An exception cannot pass through a kernel. It is kept here, the fit is told to stop,
# and the binding raises it afterwards.
#
# Needs: common/platform.pxi, cluster/structs.pxi
# Provides: Callbacks, watch_period, call_watch, call_exchange

from cpython.exc cimport PyErr_CheckSignals

cdef enum:
    # Taking the GIL can mean a wait, so signals are checked only about every 20 ms.
    WORK_BETWEEN_CHECKS = 200000000  # entries times clusters
    MAX_WATCH_PERIOD = 5000  # iterations; a tiny fit's time is mostly fixed costs


cdef class Callbacks:
    """The Python side of one fit. `PreparedMatrix.fit` explains the first three."""

    cdef object progress
    cdef object stop
    cdef object exchange
    cdef int period  # iterations between calls to `watch`
    cdef object error  # what stopped the fit

    cdef int watch(self, int iteration, double beta, double change) except -1:
        """Run Python's signal handlers, obey `stop`, and report progress."""
        PyErr_CheckSignals()
        if self.stop is not None and self.stop.is_set():
            raise KeyboardInterrupt()
        if self.progress is not None:
            self.progress(iteration, beta, change)
        return 0


cdef int watch_period(
    const Problem* problem,  # IN
    int k,
) noexcept:
    """Return how many iterations may pass between two checks for signals."""
    cdef int64_t work = (problem.n_entries + CELL_COST * problem.n_cells) * k
    return <int>clamp(WORK_BETWEEN_CHECKS // (work + 1), 1, MAX_WATCH_PERIOD)


cdef bint call_watch(
    void* callbacks,  # IN/OUT: a Callbacks
    int iteration,
    double beta,
    double change,
) noexcept nogil:
    """Serve as `Settings.watch`."""
    if iteration % (<Callbacks>callbacks).period:
        return False
    with gil:
        try:
            (<Callbacks>callbacks).watch(iteration, beta, change)
        except BaseException as error:
            (<Callbacks>callbacks).error = error
            return True
    return False


cdef bint call_exchange(
    void* callbacks,  # IN/OUT: a Callbacks
    double beta,
    Totals* totals,   # OUT
) noexcept with gil:
    """Serve as `Remote.exchange`."""
    try:
        totals.change, totals.peak, totals.score = (<Callbacks>callbacks).exchange(beta)
    except BaseException as error:
        (<Callbacks>callbacks).error = error
        return True
    return False
