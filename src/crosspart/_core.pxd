# The Cython API: `from crosspart cimport _core`.
#
# Every function runs without the GIL, on the best build for the processor. Arguments
# are marked IN (read), OUT (written) or IN/OUT (both), with their shapes in brackets.
# No function keeps a pointer to an argument after it returns. `n_threads` = 0 takes
# OpenMP's default; the number of threads never changes a result.
#
# Matrices are checked. The sizes of your other arrays, and that weights are finite, are
# yours to get right. _types.pxd explains the structs and the notation, and
# examples/embedding is a whole package that uses them.

from libc.stdint cimport int32_t, int64_t

from crosspart._types cimport (
    Centroids, ClassSums, Likelihood, Matrix, Partition, Preparation, Reading, Result,
    Scores, Settings, Status,
)

# ---- Clustering

# A matrix that is ready to be clustered. Any number of threads may use one at once.
ctypedef void* Prepared

# The defaults of `CrossPartition`. Start from these, and change the fields you need.
cdef Preparation default_preparation() noexcept nogil
cdef Settings default_settings(int n_clusters) noexcept nogil

# Choose the features, and weight, normalise and transpose a copy of the matrix.
# Returns OK, NO_MEMORY, BAD_ROW, BAD_ARGUMENT or NO_FEATURES.
cdef Status prepare_matrix(
    Prepared* out,             # OUT: for `free_prepared` to free; NULL on failure
    const Matrix* matrix,      # IN: counts, none negative
    const Partition* subsets,  # IN, or NULL for a single subset
    const double* weights,     # IN [rows] in proportion to p(x), or NULL for equal ones
    const Preparation* how,    # IN
    int n_threads,
    int64_t* bad_row,          # OUT, on BAD_ROW: the row at fault
) noexcept nogil

# Free a prepared matrix.
cdef void free_prepared(
    Prepared prepared,  # IN/OUT, or NULL
) noexcept nogil

# How many columns were kept as features. This is the `n_features` of its Centroids.
cdef int64_t count_features(
    Prepared prepared,  # IN
) noexcept nogil

# Run a whole fit. Returns OK, NO_MEMORY, BAD_ARGUMENT or STOPPED.
cdef Status fit_clusters(
    Prepared prepared,         # IN
    const Settings* settings,  # IN
    Result* result,            # IN/OUT: you set its three pointers, and get the rest
    int n_threads,
) noexcept nogil

# Steps 2 to 4 of one iteration: from p(c|x) to the centroids.
# Returns OK, NO_MEMORY or BAD_ARGUMENT.
cdef Status find_centroids(
    Prepared prepared,  # IN
    const Settings* settings,  # IN: `start` is p(c|x), and `beta` is copied to `out`
    const double* centroid_share,  # IN [clusters] the last p*(c), or NULL for uniform
    Centroids* out,  # IN/OUT: you set its sizes and pointers, and get the rest
    int n_threads,
) noexcept nogil

# Step 1 of one iteration: from the centroids to p(c|x).
# Returns OK, NO_MEMORY or BAD_ARGUMENT.
cdef Status assign_clusters(
    Prepared prepared,           # IN
    const Centroids* centroids,  # IN
    double* membership,          # OUT [rows x clusters] p(c|x), or NULL
    int32_t* labels,             # OUT [rows] the most probable cluster, or NULL
    int n_threads,
) noexcept nogil

# ---- Naive Bayes

# Add each row, times its weight, to the sums of its class. Returns OK, NO_MEMORY,
# BAD_ROW or BAD_ARGUMENT. After a failure, some rows may have been added.
cdef Status count_naive_bayes(
    const Matrix* matrix,    # IN
    const Reading* reading,  # IN
    const int32_t* labels,   # IN [rows] each row's class; a negative one passes it over
    const double* weights,   # IN [rows], or NULL for ones
    const ClassSums* out,    # IN/OUT: the tables that it points to are added to
    int n_threads,
    int64_t* bad_row,        # OUT, on BAD_ROW: the row at fault
) noexcept nogil

# Add up each row's log-likelihoods under each class, and write the answer wanted.
# Returns OK, NO_MEMORY, BAD_ARGUMENT or BAD_ROW, which includes a row whose best score
# is not finite.
cdef Status score_naive_bayes(
    const Matrix* matrix,           # IN
    const Likelihood* likelihoods,  # IN [n_likelihoods] such as one for each kind
    int n_likelihoods,
    const Scores* out,              # IN, and OUT for its arrays `out` and `labels`
    int n_threads,
    int64_t* bad_row,               # OUT, on BAD_ROW: the row at fault
) noexcept nogil

# ---- The build

# The instruction set in use: "avx2", "sse2", "neon" or "generic". Do not free it.
cdef const char* instruction_set() noexcept nogil
