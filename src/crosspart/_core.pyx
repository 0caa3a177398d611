"""The compiled core: the clustering and naive Bayes kernels, and the ways into them.

From Python, call it through `crosspart.kernels`. From Cython, see _core.pxd.
"""

# The baseline build of the kernels. `_core_avx2` is the other.
include "_native/kernels.pxi"

include "_native/bindings/builds.pxi"
include "_native/bindings/threads.pxi"
include "_native/bindings/python_checks.pxi"
include "_native/bindings/python_matrix.pxi"
include "_native/bindings/python_views.pxi"
include "_native/bindings/python_callbacks.pxi"
include "_native/bindings/python_cluster.pxi"
include "_native/bindings/python_shards.pxi"
include "_native/bindings/python_bayes.pxi"
include "_native/bindings/api.pxi"
