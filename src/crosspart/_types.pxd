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

cdef enum Event:
    COUNTS          # values as they are; none may be negative
    PRESENCE        # 1 where a value exceeds the threshold
    MEASUREMENTS    # any finite value, and its square

cdef struct Reading:
    # How naive Bayes reads a matrix.
    Event event
    double threshold
    int64_t n_features
    const int32_t* feature_of   # NULL, or each column's feature, or -1 to pass it over

cdef struct ClassSums:
    int32_t n_classes
    double* sums                # classes x features, added to; NULL only checks the rows
    const double* centres       # NULL; or classes x features, and then `sums` gets (value - centre)^2
    double* coverage            # with `centres`: the weight of the rows that were summed

cdef struct Likelihood:
    # log p(row|class) = bias + sum of value * table[feature] - exposure * rate. Rows of `table`, and every
    # array by class, are padded to a multiple of 4. MEASUREMENTS have two rows a feature: value and square.
    Reading reading
    int32_t n_classes
    const double* table
    const double* bias
    const double* rate          # may be NULL
    const double* exposure      # one a row; NULL means each row's total
    # Measurements too far from 0 for that expansion: each adds curvature * (value - centre)^2 instead.
    int64_t n_stiff
    const int32_t* stiff_of     # each feature's place among them, or -1
    const double* stiff         # n_stiff x 2 x classes: centres, curvatures

cdef enum Answer:
    JOINT
    LOG_POSTERIOR
    POSTERIOR

cdef struct Scores:
    int32_t n_classes
    const double* log_prior
    const double* start         # NULL, or rows x classes: log-likelihoods from elsewhere
    Answer answer
    double* out                 # NULL, or rows x classes
    int32_t* labels             # NULL, or one a row
