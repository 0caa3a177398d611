"""The compiled core: the baseline kernels, the choice of build, and the way in from Python and Cython."""

from cpython.pycapsule cimport PyCapsule_GetPointer

import os

include "_native/kernels.pxi"

cdef const Build* build = &this_build
cdef bint threads_forbidden = False


def available_builds():
    """The instruction sets that this installation can use on this processor, best last."""
    return ["baseline", "avx2"] if cpu_has_avx2() else ["baseline"]


def select_build(name):
    global build
    if name not in available_builds():
        raise ValueError(f"CROSSPART_ISA must be one of {available_builds()} on this machine, not {name!r}")
    if name == "baseline":
        build = &this_build
    else:
        from crosspart import _core_avx2
        build = <const Build*>PyCapsule_GetPointer(_core_avx2.build, b"crosspart.Build")


def build_info():
    return {
        "build": "baseline" if build == &this_build else "avx2",
        "instruction_set": build.name.decode(),
        "openmp": OPENMP_VERSION,
        "bounds_checks": bool(CROSSPART_BOUNDSCHECK),
    }


def openmp_threads():
    return 1 if threads_forbidden else openmp_max_threads()


def forbid_threads():
    global threads_forbidden
    threads_forbidden = True


def permitted_threads(int wanted):
    return permitted(wanted)


cdef inline int permitted(int wanted) noexcept nogil:
    return 1 if threads_forbidden or not OPENMP_VERSION else max(wanted, 1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=forbid_threads)

select_build(os.environ.get("CROSSPART_ISA") or available_builds().pop())

include "_native/bindings/python_matrix.pxi"
include "_native/bindings/python_cluster.pxi"
include "_native/bindings/python_shards.pxi"
include "_native/bindings/python_bayes.pxi"
include "_native/bindings/api.pxi"
