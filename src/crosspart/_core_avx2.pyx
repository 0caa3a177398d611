"""The kernels, compiled for AVX2 and FMA. Only `_core` imports this, after checking the processor."""

from cpython.pycapsule cimport PyCapsule_New

include "_native/kernels.pxi"

build = PyCapsule_New(&this_build, b"crosspart.Build", NULL)
