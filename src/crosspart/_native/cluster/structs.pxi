# The private structs that both builds share. None depends on the lane width.

from libc.math cimport INFINITY, exp, fabs, isfinite, log, log1p, sqrt

from crosspart._types cimport (
    BAD_ARGUMENT, BAD_ROW, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, NO_FEATURES, NO_MEMORY, OK, STOPPED,
    UINT8, UINT16, UINT32, UINT64, Centroids, ClassSums, Likelihood, Matrix, Number, Partition, Preparation,
    Reading, Result, Scores, Settings, Status, COUNTS, PRESENCE, MEASUREMENTS, JOINT, LOG_POSTERIOR, POSTERIOR,
    Answer, Event,
)

cdef enum:
    STORED_LANES = 8          # saved tables are padded for the widest build
    MAX_CLUSTERS = 4096
    MAX_COLUMNS = 1 << 26
    MAX_ROWS = 1 << 28


cdef struct Runs:
    # Run i is the (id, weight) pairs from starts[i] up to ends[i].
    int64_t* starts
    int64_t* ends
    int32_t* ids
    float* weights


cdef struct Panel:
    # Some rows of one subset, few enough for their memberships to stay in cache, stored by feature.
    # A cell is one feature's entries in the panel.
    Arena arena
    int32_t subset
    int64_t first_member
    int64_t n_members
    bint whole            # the subset has no other panel
    bint ends_stage       # threads finish the panels up to this one before they go on
    int64_t n_cells
    int64_t first_cell    # among the cells of all panels
    Runs cells
    int64_t* block_starts
    int32_t* feature
    int32_t* length
    float* presence       # rows that have the feature
    float* mass           # p(y, w), unnormalised
    float* gain           # (1 - lambda) / mass
    float* shrink         # lambda; negative when a later panel of the subset has this feature too
    float* share          # p(w|y)


cdef struct Problem:
    Arena arena
    int64_t n_input_rows
    int64_t n_columns
    int64_t n_rows        # those with entries and weight
    int64_t n_features    # the columns kept
    int64_t n_entries
    int64_t n_cells
    int64_t first_rank    # rows before these, when the matrix is one block of several
    int32_t n_subsets
    bint log_idf
    bint pooled
    int32_t* input_row
    float* row_weight     # p(x), unnormalised; 0 for a row that kept no feature
    Runs rows             # p(y|x)
    Runs subsets          # p(w|x)
    int64_t n_slices
    Runs slices           # the rows of each subset, weighted p(x) p(w|x), in short runs
    int32_t* slice_subset
    double* subset_mass
    double total_mass
    int32_t* feature_of   # for each column; -1 when dropped
    float* column_weight
    float* feature_mass   # p(y)
    int64_t n_panels
    Panel* panels
    bint carries          # some subset has several panels
    int64_t n_blocks
    int64_t* block_starts  # features, in ranges of about equal work


cdef struct Vocabulary:
    # How a fitted model turns a row of counts into p(y|x).
    bint log_counts
    const int32_t* feature_of
    const float* column_weight
    const float* feature_mass


cdef struct Assignment:
    # Outputs for rows scored against centroids. Any may be NULL.
    double* membership
    int32_t* labels
    double* divergence


cdef struct Totals:
    # What an assignment pass adds up over rows, each weighted by p(x).
    double change
    double peak
    double score


cdef struct Remote:
    # Shards elsewhere. `exchange` has them do step 1 with the exported centroids and refill the two tables;
    # a true result stops the fit.
    bint (*exchange)(void* peer, double beta, Totals* totals) noexcept nogil
    void* peer
    const float* sums     # cells x clusters
    const double* joint   # subsets x clusters
