# How the clustering kernels lay out their data. Read this file first.
#
# The notation and the step numbers are those of docs/methods.md: x is a row, y a
# feature, w a subset and c one of the k clusters. A *mass* is a probability before it
# is divided by `total_mass`. An iteration makes two passes over the matrix:
#
#     feature pass (steps 2 to 4)   p(c|x), rows x k  ->  log p*(c|y), features x k
#     row pass (step 1)             log p*(c|y)       ->  p(c|x)
#
# Each is a sparse matrix times a dense table, so a Problem keeps the matrix twice: by
# row for the row pass, and transposed for the feature pass. The terms:
#
#     row      An input row that has entries and weight. The others are left out, so
#              rows are numbered apart from *input rows*.
#     feature  A column that was kept. Features are numbered apart from *columns*.
#     subset   A given group of rows. With soft subsets, a row is in several.
#     member   A row as one subset has it, with its p(w|x).
#     fold     A quarter of the rows of every subset; see folds.pxi.
#     slice    A few members of one subset. p(c, w) is added up slice by slice.
#     panel    Up to PANEL_ROWS members of one subset, transposed. Most subsets are one
#              panel. When `pooled`, all the rows count as subset 0 here.
#     cell     One feature's entries in one panel, as a run of (row, weight) pairs.
#     block    A range of features. One task of the feature pass takes one block's cells
#              in every panel of a stage, so no two tasks write to the same feature.
#     stage    Consecutive panels with at most PANEL_ROWS members in all. The threads
#              finish a stage before they start the next, so the part of p(c|x) that
#              they read stays in cache.
#
#                               block 0    block 1    block 2
#                             +----------+----------+----------+
#       subset 0    panel 0   |  cells   |  cells   |  cells   |   stage 0
#                             +----------+----------+----------+
#                   panel 1   |  cells   |  cells   |  cells   |   stage 1
#                             +----------+----------+----------+
#       subset 1    panel 2   |  cells   |  cells   |  cells   | \
#                             +----------+----------+----------+   stage 2
#       subset 2    panel 3   |  cells   |  cells   |  cells   | /
#                             +----------+----------+----------+
#
# prepare.pxi makes a Problem, which no fit changes; state.pxi has the tables of one
# fit; fit.pxi has the loop. The baseline and AVX2 builds hand these structs to each
# other, so none of them may depend on the number of lanes.
#
# Needs: common/platform.pxi, common/runs.pxi
# Provides: MAX_CLUSTERS, STORED_LANES, CELL_COST, N_FOLDS, FITTED_ROWS, TINY,
#     HIGHEST_BETA, Damping, NO_DAMPING, LOG_DAMPING, POWER_DAMPING, CellCounts, Panel,
#     Problem, Vocabulary, Assignment, Totals, Remote

cdef enum:
    MAX_CLUSTERS = 4096  # the search for redundant clusters needs a k x k table
    STORED_LANES = 8     # the caller's tables are padded for the widest build
    CELL_COST = 12       # a cell takes about as long as this many entries; empirical
    N_FOLDS = 4          # eight are no more accurate, and cost twice the tables
    # The most rows that shape an automatic fit: a cluster of 1 in 1,000 then has 100.
    FITTED_ROWS = 100000

cdef enum Damping:
    # What a count n becomes before it is weighted.
    NO_DAMPING     # n
    LOG_DAMPING    # log(1 + n)
    POWER_DAMPING  # n to the power of 3/4

# The floor under divisors and the arguments of logarithms. It is small enough to stand
# for zero, and both it and its inverse are normal float32 numbers.
cdef double TINY = 1e-30
# Keeps beta * score within float32.
cdef double HIGHEST_BETA = 1e20


cdef struct CellCounts:
    # A panel's cells before the features are chosen: one for each column that occurs.
    Arena arena  # owns the arrays, unless they are borrowed from the caller
    int64_t n_cells
    const int32_t* column  # [n_cells]
    const int32_t* length  # [n_cells] how many entries the cell has
    const float* presence  # [n_cells] as in Panel
    const float* mass  # [n_cells] as in Panel; NULL if it will come from the entries


cdef struct Panel:
    # Some members of one subset, stored by feature.
    Arena arena  # owns the arrays; each panel has one so that tasks can allocate
    int32_t subset
    int64_t first_member  # its place among the members of all the subsets
    int64_t n_members
    bint is_whole_subset  # the subset has no other panel
    bint ends_stage  # it is the last panel of its stage
    CellCounts counts  # valid only until `order_cells` has set the fields below

    # The cells, sorted by block and then by length.
    int64_t n_cells
    int64_t first_cell  # its place among the cells of all the panels
    int64_t* block_starts  # [blocks + 1] the first cell of each block
    Runs cells  # [n_cells] rows, weighted p(x) p(w|x) p(y|x)
    int32_t* feature  # [n_cells]
    float* presence  # [n_cells] the rows that have the feature, each counting p(w|x)
    float* mass  # [n_cells] the sum of the cell's weights: its part of p(y, w)

    # The long cells, which are the last of each block. A cell's entries are in order of
    # fold.
    int64_t n_long
    int64_t first_long  # its place among the long cells of all the panels
    int64_t* long_starts  # [blocks + 1] how many the earlier blocks have
    int64_t* fold_bounds  # [(N_FOLDS + 1) x n_long] where each fold's entries start

    # Constants of step 3, which smoothing.pxi explains. They are for the whole subset.
    float* shrinkage  # [n_cells] lambda; negative if a later panel has the feature too
    float* gain  # [n_cells] (1 - lambda) / the mass of p(y, w)
    float* subset_share  # [n_cells] p(w|y)


cdef struct Problem:
    # A matrix that is ready to be clustered.
    Arena arena   # owns every array but those of the panels
    Damping damping
    bint pooled   # the centroids ignore the subsets, as in the information bottleneck
    bint soft     # rows have shares of subsets, and not just labels
    double smoothing  # as in Preparation

    # Columns and features.
    int64_t n_columns
    int64_t n_features
    int32_t* feature_of   # [n_columns] the column's feature, or -1 if it was dropped
    float* column_weight  # [n_columns] its idf, or 1; 0 if it was dropped
    float* feature_mass   # [n_features] p(y), which does sum to 1

    # The matrix by row.
    int64_t n_input_rows
    int64_t n_rows
    int64_t first_rank  # in a shard, how many rows the earlier shards have
    int32_t* input_row  # [n_rows] each row's number in the input, ascending
    float* row_weight   # [n_rows] the mass of p(x); 0 if the row kept no feature
    Runs rows           # [n_rows] features, weighted p(y|x)
    Runs subsets        # [n_rows] subsets, weighted p(w|x)
    float* precision    # [n_rows] see `row_precision`

    # The rows by fold.
    uint8_t* fold       # [n_rows] each row's
    int32_t* fold_rows  # [n_rows] in order of fold
    int64_t[N_FOLDS + 1] fold_starts  # where each fold starts in `fold_rows`

    # The rows by subset.
    int32_t n_subsets
    double* subset_mass    # [n_subsets] the mass of p(w)
    double total_mass      # their sum
    int64_t n_slices
    Runs slices            # [n_slices] rows, weighted p(x) p(w|x)
    int32_t* slice_subset  # [n_slices] the subset of each slice

    # The entries of each subset's rows, each counting p(w|x).
    double* entries_read  # [n_subsets] in all the columns
    double* entries_kept  # [n_subsets] in the features

    # The matrix by subset and feature.
    bint lacks_cells       # it was left untransposed; see `automatic_only`
    int64_t n_panels
    Panel* panels          # [n_panels] in order of subset
    bint has_split_subset  # some subset has several panels
    int64_t n_cells        # in all the panels
    int64_t n_long         # of them, the long ones
    int64_t n_entries      # in all the cells
    int64_t n_blocks
    int64_t* block_starts  # [n_blocks + 1] the first feature of each block


cdef struct Vocabulary:
    # How a row of counts becomes p(y|x). A fitted model keeps this much of a Problem.
    Damping damping
    const int32_t* feature_of   # [columns] as in Problem
    const float* column_weight  # [columns] as in Problem
    const float* feature_mass   # [features] as in Problem


cdef struct Assignment:
    # The caller's arrays for rows that are scored against centroids. Any may be NULL.
    double* membership   # [input rows x k] p(c|x)
    int32_t* labels      # [input rows] the most probable cluster
    double* divergence   # [input rows x k] KL[p(y|x) || p*(y|c)]
    double* log_lift     # [input rows x k] the mean of log(p*(y|c) / p(y)) under p(y|x)
    double* known_share  # [input rows] of the damped counts, the part in the features


cdef struct Totals:
    # What the row pass adds up over the rows, each weighted by the mass of p(x).
    double change  # how much of p(c|x) moved to other clusters
    double peak    # the largest p(c|x)
    double score   # the row's scores, averaged under p(c|x)


cdef struct Remote:
    # The shards of a matrix that is held elsewhere; see shards.pxi.
    #
    # `exchange` has them do step 1 with the exported centroids and this beta. It then
    # refills `sums` and `joint` and writes the totals. A true result stops the fit.
    bint (*exchange)(void* peer, double beta, Totals* totals) noexcept nogil
    void* peer           # handed to `exchange`
    const float* sums    # [cells x k] each cell's entries times p(c|x), summed
    const double* joint  # [subsets x k] the mass of p(c, w)
