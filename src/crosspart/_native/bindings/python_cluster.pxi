# Python's way into the clustering kernels. Shapes are checked here; values, in `crosspart.kernels`.

from cpython.exc cimport PyErr_CheckSignals


cdef class PartitionView:
    cdef Partition partition
    cdef int64_t n_rows
    cdef tuple arrays

    def __cinit__(self, int n_subsets, const int32_t[::1] subsets not None, const int64_t[::1] offsets=None,
                  const float[::1] shares=None):
        self.arrays = (subsets, offsets, shares)
        self.partition = Partition(n_subsets, &subsets[0], NULL, NULL)
        self.n_rows = subsets.shape[0]
        if offsets is not None:
            self.n_rows = offsets.shape[0] - 1
            require(offsets[self.n_rows] == subsets.shape[0] == shares.shape[0], "subsets")
            self.partition.offsets, self.partition.shares = &offsets[0], &shares[0]


cdef const Partition* partition_for(PartitionView view, MatrixView matrix) except? NULL:
    if view is None:
        return NULL
    require(view.n_rows == matrix.matrix.n_rows, "subsets")
    return &view.partition


cdef class CentroidsView:
    cdef Centroids centroids
    cdef int64_t n_sides
    cdef tuple arrays

    def __cinit__(self, const float[:, ::1] table not None, const float[::1] log_norm not None,
                  const double[:, ::1] by_cluster not None, const double[:, ::1] side, double beta):
        cdef int k = by_cluster.shape[1]
        require(1 <= k <= MAX_CLUSTERS and by_cluster.shape[0] == 3 and table.shape[1] == padded(k, STORED_LANES)
                and table.shape[0] == log_norm.shape[0] > 0 and (side is None or side.shape[1] == k), "centroids")
        self.arrays, self.n_sides = (table, log_norm, by_cluster, side), 0 if side is None else side.shape[0]
        self.centroids = Centroids(
            k, table.shape[0], <float*>&table[0, 0], <float*>&log_norm[0], <double*>&by_cluster[0, 0],
            <double*>&by_cluster[1, 0], <double*>&by_cluster[2, 0],
            NULL, beta)
        if self.n_sides:
            self.centroids.side = <double*>&side[0, 0]


cdef class VocabularyView:
    cdef Vocabulary vocabulary
    cdef int64_t n_columns, n_features
    cdef tuple arrays

    def __cinit__(self, bint log_counts, const int32_t[::1] feature_of not None,
                  const float[::1] column_weight not None, const float[::1] feature_mass not None):
        cdef int64_t column
        cdef int32_t highest = -1
        self.n_columns, self.n_features = feature_of.shape[0], feature_mass.shape[0]
        for column in range(self.n_columns):
            highest = max(highest, feature_of[column])
        require(0 <= highest < self.n_features and column_weight.shape[0] == self.n_columns, "the vocabulary")
        self.arrays = (feature_of, column_weight, feature_mass)
        self.vocabulary = Vocabulary(log_counts, &feature_of[0], &column_weight[0], &feature_mass[0])


cdef class Watcher:
    """Runs the caller's progress function, and Python's signal handlers, from inside a fit."""

    cdef object progress, stop, exchange, error
    cdef int period


cdef bint watch(void* watcher, int iteration, double beta, double change) noexcept nogil:
    if iteration % (<Watcher>watcher).period:
        return False
    with gil:
        try:
            PyErr_CheckSignals()
            if (<Watcher>watcher).stop is not None and (<Watcher>watcher).stop.is_set():
                raise KeyboardInterrupt()
            if (<Watcher>watcher).progress is not None:
                (<Watcher>watcher).progress(iteration, beta, change)
        except BaseException as error:
            (<Watcher>watcher).error = error
            return True
    return False


cdef bint call_exchange(void* watcher, double beta, Totals* totals) noexcept with gil:
    try:
        totals.change, totals.peak, totals.score = (<Watcher>watcher).exchange(beta)
    except BaseException as error:
        (<Watcher>watcher).error = error
        return True
    return False


cdef double* table_of_shape(const double[:, ::1] array, int64_t n_rows, int k, str name) except? NULL:
    if array is None:
        return NULL
    require(array.shape[0] == n_rows and array.shape[1] == k, name)
    return <double*>&array[0, 0]


cdef int32_t* one_a_row(int32_t[::1] labels, int64_t n_rows) except? NULL:
    if labels is None:
        return NULL
    require(labels.shape[0] == n_rows, "labels")
    return &labels[0]


cdef class PreparedMatrix:
    """Owns a Problem. Nothing changes it, so any number of fits may share it at once."""

    cdef Problem* problem
    cdef bint coordinates     # its cells have no entries; their sums come from shards

    def __dealloc__(self):
        free_problem(self.problem)

    def __cinit__(self, MatrixView matrix not None, PartitionView subsets, const double[::1] weights,
                  bint log_idf, double smoothing, int min_subsets, bint pooled,
                  const float[::1] column_weights, int n_threads):
        cdef const Partition* partition = partition_for(subsets, matrix)
        cdef Preparation how = Preparation(log_idf, smoothing, min_subsets, pooled, NULL)
        cdef const double* row_weights = NULL
        cdef int64_t bad_row = 0
        cdef Status status
        if weights is not None:
            require(weights.shape[0] == matrix.matrix.n_rows, "sample_weight")
            row_weights = &weights[0]
        if column_weights is not None:
            require(column_weights.shape[0] == matrix.matrix.n_columns, "column_weights")
            how.column_weights = &column_weights[0]
        with nogil:
            status = build.prepare(&self.problem, &matrix.matrix, partition, row_weights, &how, n_threads, &bad_row)
        check(status, bad_row)

    @property
    def sizes(self):
        return self.problem.n_rows, self.problem.n_features, self.problem.n_cells, self.problem.n_entries

    def describe(self, int32_t[::1] feature_of, float[::1] column_weight, float[::1] feature_mass,
                 float[::1] row_weight):
        cdef const Problem* problem = self.problem
        cdef int64_t row
        require(feature_of.shape[0] == column_weight.shape[0] == problem.n_columns
                and feature_mass.shape[0] == problem.n_features
                and row_weight.shape[0] == problem.n_input_rows, "an output")
        memcpy(&feature_of[0], problem.feature_of, problem.n_columns * sizeof(int32_t))
        memcpy(&column_weight[0], problem.column_weight, problem.n_columns * sizeof(float))
        memcpy(&feature_mass[0], problem.feature_mass, problem.n_features * sizeof(float))
        row_weight[:] = 0
        for row in range(problem.n_rows):
            row_weight[problem.input_row[row]] = problem.row_weight[row]

    def describe_cells(self, int32_t[::1] subset, int32_t[::1] feature, float[::1] presence, float[::1] mass):
        cdef const Panel* panel
        cdef int64_t index, cell, place
        require(subset.shape[0] == feature.shape[0] == presence.shape[0] == mass.shape[0]
                == self.problem.n_cells, "an output")
        for index in range(self.problem.n_panels):
            panel = self.problem.panels + index
            for cell in range(panel.n_cells):
                place = panel.first_cell + cell
                subset[place], feature[place] = panel.subset, panel.feature[cell]
                presence[place], mass[place] = panel.presence[cell], panel.mass[cell]

    cdef Settings read_settings(self, options, const double[:, ::1] start) except *:
        return Settings(
            options.n_clusters, 0 if options.beta == "auto" else options.beta, options.eta, options.gamma,
            options.assignment_prior, options.feature_prior, options.max_iter, options.tol, 0,
            table_of_shape(start, self.problem.n_input_rows, options.n_clusters, "init"),
            options.start_entropy, options.ramp, NULL, NULL)

    cdef Centroids* centroids_for(self, CentroidsView view, int k) except NULL:
        require(view.centroids.n_clusters == k and view.centroids.n_features == self.problem.n_features
                and view.n_sides in (0, self.problem.n_subsets), "centroids")
        return &view.centroids

    def fit(self, options, const double[:, ::1] start, uint64_t seed, double[:, ::1] membership,
            int32_t[::1] labels, CentroidsView centroids not None, progress, int n_threads,
            exchange=None, const float[:, ::1] sums=None, const double[:, ::1] joint=None, stop=None):
        cdef Remote remote
        cdef const Remote* shards = NULL
        cdef Settings settings = self.read_settings(options, start)
        cdef Watcher watcher = Watcher()
        cdef Result result
        cdef Status status
        cdef int64_t work = (self.problem.n_entries + CELL_COST * self.problem.n_cells) * settings.n_clusters
        result.membership = table_of_shape(membership, self.problem.n_input_rows, settings.n_clusters, "out")
        result.labels = one_a_row(labels, self.problem.n_input_rows)
        result.centroids = self.centroids_for(centroids, settings.n_clusters)
        # Taking the GIL can mean a wait, so signals are checked only about every 20 ms.
        watcher.progress, watcher.period = progress, 1 if progress else clamp(200000000 // (work + 1), 1, 5000)
        watcher.stop = stop
        settings.seed, settings.watch, settings.watcher = seed, watch, <void*>watcher
        if self.coordinates:
            require(sums.shape[0] == self.problem.n_cells and sums.shape[1] == settings.n_clusters, "sums")
            remote = Remote(call_exchange, <void*>watcher, &sums[0, 0],
                            table_of_shape(joint, self.problem.n_subsets, settings.n_clusters, "joint"))
            watcher.exchange, shards = exchange, &remote
        with nogil:
            status = build.fit(self.problem, &settings, shards, &result, n_threads)
        if status == STOPPED:
            raise watcher.error
        check(status, 0)
        return result.beta, result.score, result.n_iter, result.n_distinct, bool(result.converged)

    def update_centroids(self, options, const double[:, ::1] membership not None, const double[::1] previous,
                         CentroidsView centroids not None, int n_threads):
        cdef Settings settings = self.read_settings(options, membership)
        cdef Centroids* out = self.centroids_for(centroids, settings.n_clusters)
        cdef const double* share = NULL
        cdef Status status
        if previous is not None:
            require(previous.shape[0] == settings.n_clusters, "the previous centroids")
            share = &previous[0]
        with nogil:
            status = build.centroids(self.problem, &settings, share, out, n_threads)
        check(status, 0)

    def assign(self, CentroidsView centroids not None, double[:, ::1] membership not None, int n_threads):
        cdef int k = centroids.centroids.n_clusters
        cdef const Centroids* given = self.centroids_for(centroids, k)
        cdef double* out = table_of_shape(membership, self.problem.n_input_rows, k, "out")
        cdef Status status
        with nogil:
            status = build.assign(self.problem, given, out, NULL, n_threads)
        check(status, 0)


def predict(MatrixView matrix not None, PartitionView subsets, VocabularyView vocabulary not None,
            CentroidsView centroids not None, double[:, ::1] membership, int32_t[::1] labels,
            double[:, ::1] divergence, int n_threads):
    cdef const Partition* partition = partition_for(subsets, matrix)
    cdef int64_t n_rows = matrix.matrix.n_rows, bad_row = 0
    cdef int k = centroids.centroids.n_clusters
    cdef Assignment out = Assignment(table_of_shape(membership, n_rows, k, "out"), one_a_row(labels, n_rows),
                                     table_of_shape(divergence, n_rows, k, "out"))
    cdef Status status
    require(matrix.matrix.n_columns == vocabulary.n_columns, "X")
    require(vocabulary.n_features == centroids.centroids.n_features
            and (partition == NULL or centroids.n_sides in (0, partition.n_subsets)), "centroids")
    with nogil:
        status = build.predict(&matrix.matrix, partition, &vocabulary.vocabulary, &centroids.centroids, &out,
                               n_threads, &bad_row)
    check(status, bad_row)
