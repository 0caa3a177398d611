"""The kernels, compiled for AVX2 and FMA.

Only `_core` imports this module, and only after it has checked the processor.
"""

from cpython.pycapsule cimport PyCapsule_New

include "_native/kernels.pxi"

# The table of entry points, wrapped so that `_core` can fetch it through Python.
build = PyCapsule_New(&this_build, b"crosspart.Build", NULL)
