# The plain structs of the Cython API. docs/embedding.md explains them.

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef enum Status:
    OK = 0
    NO_MEMORY = 1
    BAD_ROW = 2           # a row has a forbidden value, or offsets or columns out of range
    BAD_ARGUMENT = 3
    NO_FEATURES = 4       # no feature is in enough subsets
    STOPPED = 5           # the `watch` function asked to stop

cdef enum Number:
    FLOAT64
    FLOAT32
    INT64
    INT32
    INT16
    INT8
    UINT64
    UINT32
    UINT16
    UINT8

cdef struct Matrix:
    # CSR, or dense when `offsets` is NULL. Read in place and never written.
    int64_t n_rows
    int64_t n_columns
    const void* values
    Number value_type
    const void* offsets   # n_rows + 1 of them
    const void* columns
    Number index_type     # INT32 or INT64, for offsets and columns alike
    int64_t n_entries
    int64_t row_step      # dense only, in values
    int64_t column_step

cdef struct Partition:
    # p(w|x) in CSR form. With `offsets` and `shares` NULL, `subsets` is one label a row.
    int32_t n_subsets
    const int32_t* subsets
    const int64_t* offsets
    const float* shares

cdef struct Preparation:
    bint log_idf
    double smoothing
    int32_t min_subsets
    bint pooled                   # information bottleneck: centroids ignore the subsets
    const float* column_weights   # NULL, or weights to use instead of the matrix's own; 0 drops a column

# Called after each iteration; a true result stops the fit.
ctypedef bint (*Watch)(void* watcher, int iteration, double beta, double change) noexcept nogil

cdef struct Settings:
    int32_t n_clusters
    double beta           # 0 chooses it automatically
    double eta
    double gamma
    bint assignment_prior
    bint feature_prior
    int32_t max_iter
    double tol
    uint64_t seed
    const double* start   # NULL, or p(c|x): rows x clusters
    double start_entropy  # automatic beta: the first target,
    int32_t ramp          # and the iterations it takes to reach the last
    Watch watch
    void* watcher

cdef struct Centroids:
    # A row's score for cluster c is sum_y p(y|x) table[y, c] + offset[c], and
    # p(c|x) is proportional to exp(beta * score + log_prior[c]).
    int32_t n_clusters
    int64_t n_features
    float* table          # features x clusters, each row padded to a multiple of 8
    float* log_norm       # one a feature: log p*(c|y) = table[y, c] - log_norm[y]
    double* offset        # -log p*(c)
    double* log_prior     # zeros without the assignment prior
    double* share         # p(c), the answer for an empty row
    double* side          # NULL, or subsets x clusters: what side information adds to a score
    double beta

cdef struct Result:
    # The caller owns every array, and sets to NULL those it does not want.
    double* membership    # rows x clusters
    int32_t* labels
    Centroids* centroids
    double beta
    double score          # mean score; higher is a closer fit
    int32_t n_iter
    int32_t n_distinct
    bint converged
