# The plain structs of the Cython API, whose functions are in _core.pxd.
#
# Other packages are compiled against these names and layouts. The caller owns every
# array. Shapes are in brackets, and tables are in row-major order. In a struct that a
# function fills, fields are marked IN (read), OUT (written) or IN/OUT (both); the other
# structs are only read.
#
# The notation and the step numbers are those of docs/methods.md: x is a row, y a
# feature, w a subset and c a cluster. A *feature* is a column that is in use; features
# are numbered from 0, apart from the columns.

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef enum Status:
    # What a function returns.
    OK = 0
    NO_MEMORY = 1     # an allocation failed
    BAD_ROW = 2       # a row has a forbidden value, or offsets or columns out of range
    BAD_ARGUMENT = 3  # a size, label or setting is out of range
    NO_FEATURES = 4   # no column is in enough subsets
    STOPPED = 5       # the `watch` function asked to stop

cdef enum Number:
    # The type of an array's items, named as in NumPy.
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
    # A CSR matrix, or a dense one when `offsets` is NULL. It is read in place. Values
    # must be finite. A sparse row's columns may be in any order; repeats are summed.
    int64_t n_rows       # at most 2^28
    int64_t n_columns    # at most 2^26
    const void* values   # CSR: [n_entries]. Dense: the value at row 0, column 0
    Number value_type    # the type of `values`
    const void* offsets  # CSR: [n_rows + 1] where each row starts; SciPy's indptr
    const void* columns  # CSR: [n_entries] each value's column; SciPy's indices
    Number index_type    # CSR: INT32 or INT64, for `offsets` and `columns` alike
    int64_t n_entries    # CSR: no offset may exceed this
    int64_t row_step     # dense: from one row to the next, in values and not bytes
    int64_t column_step  # dense: from one column to the next, likewise

# ---- Clustering

cdef struct Partition:
    # The subsets of the rows: p(w|x) in CSR form, with at least one entry a row. With
    # `offsets` and `shares` NULL, `subsets` is simply a label for each row.
    int32_t n_subsets
    const int32_t* subsets  # [entries] each from 0 to n_subsets - 1
    const int64_t* offsets  # [rows + 1] where each row's entries start
    const float* shares     # [entries] p(w|x), above 0 and at most 1

cdef struct Preparation:
    # How counts become p(y|x), and how step 3 treats them.
    bint log_idf         # weigh a count as log(1 + count) * idf; otherwise as it is
    bint by_power        # with `log_idf`: take count^(3/4) in place of the logarithm
    # A subset's evidence about a feature counts for half when this many of its rows
    # have the feature. 0 gives the paper's equations.
    double smoothing
    int32_t min_subsets  # a column is dropped unless this many subsets have it
    bint pooled          # the information bottleneck: centroids ignore the subsets
    # [columns] weights to use in place of idf and `min_subsets`, or NULL. A weight of 0
    # drops the column.
    const float* column_weights
    # The problem is only for automatic fits of two or more clusters. These use a sample
    # of a large matrix, which then need not be transposed.
    bint automatic_only

# Is called after each iteration, on the thread that called the fit; a true result stops
# the fit. `iteration` counts from 1, and `change` is the mean share of p(c|x) that the
# iteration moved to other clusters.
ctypedef bint (*Watch)(
    void* watcher, int iteration, double beta, double change
) noexcept nogil

cdef struct Settings:
    # What to fit. Start from `default_settings`.
    int32_t n_clusters  # from 1 to 4096
    double beta  # a higher one gives harder assignments; 0 chooses it automatically
    double eta  # the exponent of step 3, above 0 and up to 1000; unused if pooled
    double gamma  # the weight of side information, from 0 to 1000; used only if pooled
    bint assignment_prior  # multiply by p(c) in step 1
    bint feature_prior  # multiply by the last p*(c) in step 3; unused if pooled
    int32_t max_iter  # the most iterations to run; at least 1
    # The fit has converged when an iteration's change is at most `tol` times the mean
    # of max p(c|x) - max p(c). With 0 it runs all `max_iter` iterations.
    double tol
    uint64_t seed  # for the random start, and for the features that are held out
    const double* start  # [rows x clusters] the first p(c|x), or NULL to draw it
    # The automatic beta follows a falling target for the mean entropy of p(c|x).
    double start_entropy  # the first target, as a fraction of log(n_clusters)
    int32_t ramp  # the iterations that it takes to reach the last
    # Room for `Centroids.discriminant`, or NULL. Without it, `assign_clusters` gives
    # each row its nearest centroid, which is not always what the automatic fit gave it.
    double* discriminant
    Watch watch  # or NULL
    void* watcher  # is handed to `watch`
    # Clusters that differ as the rows' lengths do count as real. Damping alone can make
    # such clusters, so set this only if long rows are known to differ in content.
    bint length_is_content

cdef struct Centroids:
    # The outcome of steps 2 to 4, in the form that step 1 reads:
    #
    #     score[c] = sum over y of p(y|x) table[y, c]  +  offset[c]
    #     p(c|x) is proportional to exp(beta * score[c] + log_prior[c])
    #
    # The marks are for functions that find centroids; `assign_clusters` only reads.
    int32_t n_clusters  # IN
    int64_t n_features  # IN: as `count_features` gives it
    float* table        # OUT [features x clusters padded to a multiple of 8]
    float* log_norm     # OUT [features] log p*(c|y) = table[y, c] - log_norm[y]
    double* offset      # OUT [clusters] -log p*(c)
    double* log_prior   # OUT [clusters] zeros without the assignment prior
    double* share       # OUT [clusters] p(c), which is the answer for an empty row
    # OUT [subsets x clusters], or NULL: what side information adds to the scores of a
    # subset's rows.
    double* side
    double beta         # OUT
    # OUT: NULL, or after an automatic fit `Settings.discriminant`, [(clusters + 1) x
    # clusters]. Before the softmax, score[c] is then replaced by
    #
    #     (sum over d of score[d] discriminant[d, c]  +  discriminant[clusters, c])
    #     / sum over y of p(y|x)^2
    double* discriminant

cdef struct Result:
    # What a fit gives. Set each pointer to room of your own, or to NULL to do without.
    double* membership  # OUT [rows x clusters] p(c|x)
    int32_t* labels  # OUT [rows] the most probable cluster
    Centroids* centroids  # IN/OUT, as marked there
    double beta  # OUT: that of the last iteration
    double score  # OUT: of two fits to one matrix, the higher has the lower mean KL
    int32_t n_iter  # OUT: the iterations that were run
    int32_t n_distinct  # OUT: the clusters that are neither empty nor copies of another
    bint converged  # OUT: whether `tol` was met
    # OUT: by how many standard errors features that the fit had not seen agree with its
    # clusters. Below 3.5 they are no better than chance. NaN if this was not tested.
    double evidence
    # OUT: an upper estimate of how far the subsets' parts of each cluster are about the
    # same thing, as a correlation. Below 0.25 they are not. NaN if it was not measured.
    double kinship

# ---- Naive Bayes

cdef enum Event:
    # What a value stands for.
    COUNTS        # values as they are; none may be negative
    PRESENCE      # 1 where a value exceeds the threshold, and otherwise 0
    MEASUREMENTS  # any finite value, and its square

cdef struct Reading:
    # How naive Bayes reads a matrix.
    Event event
    double threshold    # for PRESENCE; it must not be negative for a sparse matrix
    int64_t n_features  # without `feature_of`, the number of columns
    # [columns] each column's feature, or -1 to pass it over. NULL takes every column.
    const int32_t* feature_of

cdef struct ClassSums:
    # Totals by class. They are added to, so set them to zero before the first rows.
    int32_t n_classes  # IN
    double* sums       # IN/OUT [classes x features], or NULL only to check the rows
    # IN [classes x features], or NULL. With these, `sums` gets (value - centre)^2.
    const double* centres
    # IN/OUT [classes x features], needed only with `centres`: the weight of the rows
    # that were summed. The zeros that a sparse matrix does not store are not.
    double* coverage

cdef struct Likelihood:
    # A model of some columns, for each class:
    #
    #     log p(row|class) = bias + sum of value * table[feature] - exposure * rate
    #
    # Below, `width` is `n_classes` padded with zeros to a multiple of 4.
    Reading reading
    int32_t n_classes
    # [features x width]. MEASUREMENTS have two rows for each feature: the first is
    # multiplied by its value, and the second by its square.
    const double* table
    const double* bias  # [width]
    const double* rate  # [width] events for each unit of exposure, or NULL for none
    const double* exposure  # [rows], or NULL for each row's total
    # Expanding a square loses digits for a measurement that is far from zero. Such a
    # *stiff* feature has zeros in `table`, and adds curvature * (value - centre)^2.
    int64_t n_stiff  # how many there are; with 0, the next two may be NULL
    const int32_t* stiff_of  # [features] each one's place among them, or -1
    const double* stiff  # [n_stiff x 2 x width] for each, its centres and curvatures

cdef enum Answer:
    # What `Scores.out` gets.
    JOINT          # log p(class) + log p(row|class)
    LOG_POSTERIOR  # log p(class|row)
    POSTERIOR      # p(class|row)

cdef struct Scores:
    # What to add to the log-likelihoods, and where to write the answers. Unlike those
    # of a Likelihood, these arrays are not padded.
    int32_t n_classes  # IN: the same as in each Likelihood
    const double* log_prior  # IN [classes] log p(class)
    const double* start  # IN [rows x classes] log-likelihoods from elsewhere, or NULL
    Answer answer  # IN
    double* out  # OUT [rows x classes], or NULL
    int32_t* labels  # OUT [rows] the most probable class, or NULL
