# Choosing the build: the copy of the kernels that suits the processor.
#
# Needs: common/platform.pxi, kernels.pxi
# Provides: build

from cpython.pycapsule cimport PyCapsule_GetPointer

import os

# Every binding reaches the kernels through this.
cdef const Build* build = &this_build


def available_builds():
    """Return the names of the builds that can run on this processor, best last."""
    return ["baseline", "avx2"] if cpu_has_avx2() else ["baseline"]


def select_build(name):
    """Use this build, one of `available_builds()`, for all later calls."""
    global build
    if name not in available_builds():
        raise ValueError(
            f"CROSSPART_ISA must be one of {available_builds()} on this machine, "
            f"not {name!r}"
        )
    if name == "baseline":
        build = &this_build
    else:
        # Even importing it would crash on a processor without AVX2.
        from crosspart import _core_avx2
        build = <const Build*>PyCapsule_GetPointer(_core_avx2.build, b"crosspart.Build")


def build_info():
    """Describe the compiled code that is in use.

    Returns
    -------
    dict
        "build" is "baseline" or "avx2". "instruction_set" is "sse2", "avx2", "neon" or
        "generic". "openmp" is the date of the OpenMP standard, as yyyymm, or 0 without
        OpenMP. "bounds_checks" says whether indices into memoryviews are checked.

    Examples
    --------
    >>> from crosspart.kernels import build_info
    >>> sorted(build_info())
    ['bounds_checks', 'build', 'instruction_set', 'openmp']
    """
    return {
        "build": "baseline" if build == &this_build else "avx2",
        "instruction_set": build.instruction_set.decode(),
        "openmp": OPENMP_VERSION,
        "bounds_checks": bool(CROSSPART_BOUNDSCHECK),
    }


select_build(os.environ.get("CROSSPART_ISA") or available_builds().pop())
