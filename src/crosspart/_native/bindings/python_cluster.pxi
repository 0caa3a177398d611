# Python's way into the clustering kernels.
#
# Needs: cluster/structs.pxi, cluster/feature_choice.pxi, cluster/prepare.pxi,
#     bindings/builds.pxi, bindings/python_checks.pxi, bindings/python_matrix.pxi,
#     bindings/python_views.pxi, bindings/python_callbacks.pxi
# Provides: PreparedMatrix, predict, fill_idf, weigh_columns

cdef class PreparedMatrix:
    """Owns a Problem: a matrix that is weighted, normalised and transposed.

    A fit does not change it, so any number of fits may share it at once. The options
    are those of `Preparation` in _types.pxd. Raises BadRow or NoFeatures.
    """

    cdef Problem* problem
    cdef bint is_coordinator  # its cells have no entries; their sums come from shards

    def __cinit__(
        self,
        MatrixView matrix not None,       # IN
        PartitionView subsets,            # IN, or None for a single subset
        const double[::1] weights,        # IN [rows], or None for equal weights
        bint log_idf,
        bint by_power,
        double smoothing,
        int min_subsets,
        bint pooled,
        bint automatic_only,
        const float[::1] column_weights,  # IN [columns], or None to work them out
        int n_threads,
    ):
        cdef const Matrix* rows = &matrix.matrix
        cdef const Partition* partition = partition_pointer(subsets, matrix)
        cdef const double* row_weights = doubles_pointer(
            weights, rows.n_rows, "sample_weight"
        )
        cdef Preparation how = Preparation(
            log_idf=log_idf,
            by_power=by_power,
            smoothing=smoothing,
            min_subsets=min_subsets,
            pooled=pooled,
            column_weights=NULL,
            automatic_only=automatic_only,
        )
        cdef int64_t bad_row = 0
        cdef Status status
        if column_weights is not None:
            require_shape(column_weights.shape[0] == rows.n_columns, "column_weights")
            how.column_weights = &column_weights[0]
        with nogil:
            status = build.prepare_problem(
                &self.problem, rows, partition, row_weights, &how, n_threads, &bad_row
            )
        raise_for_status(status, bad_row)

    def __dealloc__(self):
        free_problem(self.problem)

    @property
    def sizes(self):
        """The tuple (n_rows, n_features, n_cells, n_entries).

        `n_rows` counts only the rows that have entries and weight.
        """
        cdef const Problem* problem = self.problem
        return problem.n_rows, problem.n_features, problem.n_cells, problem.n_entries

    def describe(
        self,
        int32_t[::1] feature_of,   # OUT [columns] -1 if the column was dropped
        float[::1] column_weight,  # OUT [columns]
        float[::1] feature_mass,   # OUT [features] p(y)
        float[::1] row_weight,     # OUT [input rows] 0 if the row takes no part
    ):
        """Copy out the vocabulary and the weights of the rows."""
        cdef const Problem* problem = self.problem
        cdef int64_t n_columns = problem.n_columns
        cdef int64_t n_features = problem.n_features
        cdef int64_t row
        require_shape(
            feature_of.shape[0] == column_weight.shape[0] == n_columns
            and feature_mass.shape[0] == n_features
            and row_weight.shape[0] == problem.n_input_rows,
            "an output",
        )
        memcpy(&feature_of[0], problem.feature_of, n_columns * sizeof(int32_t))
        memcpy(&column_weight[0], problem.column_weight, n_columns * sizeof(float))
        memcpy(&feature_mass[0], problem.feature_mass, n_features * sizeof(float))
        row_weight[:] = 0
        for row in range(problem.n_rows):
            row_weight[problem.input_row[row]] = problem.row_weight[row]

    def describe_entries(
        self,
        double[::1] read not None,  # OUT [subsets] in all the columns
        double[::1] kept not None,  # OUT [subsets] in the features
    ):
        """Copy out how many entries each subset has."""
        cdef const Problem* problem = self.problem
        cdef int64_t n_subsets = problem.n_subsets
        require_shape(read.shape[0] == kept.shape[0] == n_subsets, "an output")
        memcpy(&read[0], problem.entries_read, n_subsets * sizeof(double))
        memcpy(&kept[0], problem.entries_kept, n_subsets * sizeof(double))

    def describe_cells(
        self,
        int32_t[::1] subset,   # OUT [cells]
        int32_t[::1] feature,  # OUT [cells]
        float[::1] presence,   # OUT [cells] how many rows have the feature
        float[::1] mass,       # OUT [cells] the cell's part of p(y, w), not normalised
    ):
        """Copy out the cells, in the order that every table by cell has them.

        A large subset may have several cells for one feature.
        """
        cdef const Problem* problem = self.problem
        cdef const Panel* panel
        cdef int64_t index, cell, place
        require_shape(
            not problem.lacks_cells
            and subset.shape[0] == feature.shape[0] == problem.n_cells
            and presence.shape[0] == mass.shape[0] == problem.n_cells,
            "an output",
        )
        for index in range(problem.n_panels):
            panel = problem.panels + index
            for cell in range(panel.n_cells):
                place = panel.first_cell + cell
                subset[place] = panel.subset
                feature[place] = panel.feature[cell]
                presence[place] = panel.presence[cell]
                mass[place] = panel.mass[cell]

    cdef Settings read_settings(
        self,
        options,                     # IN: a `kernels.Settings`
        const double[:, ::1] start,  # IN [input rows x k], or None
        uint64_t seed,
    ) except *:
        """Return the settings as a struct, which borrows `start`."""
        cdef int k = options.n_clusters
        return Settings(
            n_clusters=k,
            beta=0 if options.beta == "auto" else options.beta,
            eta=options.eta,
            gamma=options.gamma,
            assignment_prior=options.assignment_prior,
            feature_prior=options.feature_prior,
            max_iter=options.max_iter,
            tol=options.tol,
            seed=seed,
            start=table_pointer(start, self.problem.n_input_rows, k, "init"),
            start_entropy=options.start_entropy,
            ramp=options.ramp,
            length_is_content=options.length_is_content,
            discriminant=NULL,
            watch=NULL,
            watcher=NULL,
        )

    cdef Centroids* centroids_pointer(
        self,
        CentroidsView view,  # IN or OUT, through the pointer returned
        int k,
    ) except NULL:
        """Check that the centroids are for k clusters of this problem; return them."""
        require_shape(
            view.centroids.n_clusters == k
            and view.centroids.n_features == self.problem.n_features
            and view.n_side_rows in (0, self.problem.n_subsets),
            "centroids",
        )
        return &view.centroids

    def fit(
        self,
        options,  # IN: a `kernels.Settings`
        const double[:, ::1] start,  # IN [input rows x k] p(c|x), or None to draw it
        uint64_t seed,
        double[:, ::1] membership,  # OUT [input rows x k], or None
        int32_t[::1] labels,  # OUT [input rows], or None
        CentroidsView centroids not None,  # OUT
        progress,
        int n_threads,
        exchange=None,
        const float[:, ::1] sums=None,  # IN [cells x k] as in Remote
        const double[:, ::1] joint=None,  # IN [subsets x k] as in Remote
        stop=None,
    ):
        """Run a whole fit, without the GIL.

        Return (beta, score, n_iter, n_distinct, converged, evidence, kinship), whose
        items are those of `Result` in _types.pxd. An automatic fit writes its
        discriminant only if `centroids` has one.

        `progress(iteration, beta, change)`, unless None, is called after each
        iteration, and what it raises ends the fit. Setting `stop`, a threading.Event,
        ends the fit with KeyboardInterrupt.

        `exchange`, `sums` and `joint` are for a coordinator; see `take_cells`. The two
        tables must hold the shards' sums for their start. `exchange(beta)` is called
        once `centroids` has been written in each iteration. It must refill the tables,
        and return the shards' totals (change, peak, score).
        """
        cdef const Problem* problem = self.problem
        cdef Settings settings = self.read_settings(options, start, seed)
        cdef int k = settings.n_clusters
        cdef Result result
        result.membership = table_pointer(membership, problem.n_input_rows, k, "out")
        result.labels = labels_pointer(labels, problem.n_input_rows)
        result.centroids = self.centroids_pointer(centroids, k)
        settings.discriminant = result.centroids.discriminant

        cdef Callbacks callbacks = Callbacks()
        callbacks.progress = progress
        callbacks.stop = stop
        callbacks.exchange = exchange
        callbacks.period = 1 if progress else watch_period(problem, k)
        settings.watch = call_watch
        settings.watcher = <void*>callbacks

        cdef Remote shards
        cdef const Remote* remote = NULL
        if self.is_coordinator:
            require_shape(
                sums.shape[0] == problem.n_cells and sums.shape[1] == k, "sums"
            )
            shards = Remote(
                exchange=call_exchange,
                peer=<void*>callbacks,
                sums=&sums[0, 0],
                joint=table_pointer(joint, problem.n_subsets, k, "joint"),
            )
            remote = &shards

        cdef Status status
        with nogil:
            status = build.fit_problem(problem, &settings, remote, &result, n_threads)
        if status == STOPPED:
            raise callbacks.error
        raise_for_status(status, bad_row=0)
        return (
            result.beta,
            result.score,
            result.n_iter,
            result.n_distinct,
            bool(result.converged),
            result.evidence,
            result.kinship,
        )

    def update_centroids(
        self,
        options,  # IN: a `kernels.Settings`
        const double[:, ::1] membership not None,  # IN [input rows x k] p(c|x)
        const double[::1] previous,  # IN [k] the last p*(c), or None for a uniform one
        CentroidsView centroids not None,  # OUT
        int n_threads,
    ):
        """Do steps 2 to 4: from p(c|x) to the centroids."""
        cdef Settings settings = self.read_settings(options, membership, 0)
        cdef int k = settings.n_clusters
        cdef Centroids* out = self.centroids_pointer(centroids, k)
        cdef const double* centroid_share = doubles_pointer(
            previous, k, "the previous centroids"
        )
        cdef Status status
        with nogil:
            status = build.step_centroids(
                self.problem, &settings, centroid_share, out, n_threads
            )
        raise_for_status(status, bad_row=0)

    def assign(
        self,
        CentroidsView centroids not None,    # IN
        double[:, ::1] membership not None,  # OUT [input rows x k]
        int n_threads,
    ):
        """Do step 1: from the centroids to p(c|x)."""
        cdef int k = centroids.centroids.n_clusters
        cdef const Centroids* given = self.centroids_pointer(centroids, k)
        cdef double* out = table_pointer(
            membership, self.problem.n_input_rows, k, "out"
        )
        cdef Status status
        with nogil:
            status = build.step_assign(self.problem, given, out, NULL, n_threads)
        raise_for_status(status, bad_row=0)


def predict(
    MatrixView matrix not None,  # IN
    PartitionView subsets,  # IN, or None; used only for side information
    VocabularyView vocabulary not None,  # IN
    CentroidsView centroids not None,  # IN
    double[:, ::1] membership,  # OUT [rows x k] p(c|x), or None
    int32_t[::1] labels,  # OUT [rows] the most probable cluster, or None
    double[:, ::1] divergence,  # OUT [rows x k] the KL to each centroid, or None
    int n_threads,
    double[:, ::1] log_lift=None,  # OUT [rows x k] as in Assignment, or None
    double[::1] known_share=None,  # OUT [rows] as in Assignment, or None
):
    """Assign new rows to fitted centroids. Raises BadRow."""
    cdef const Partition* partition = partition_pointer(subsets, matrix)
    cdef int64_t n_rows = matrix.matrix.n_rows
    cdef int k = centroids.centroids.n_clusters
    cdef Assignment out = Assignment(
        membership=table_pointer(membership, n_rows, k, "out"),
        labels=labels_pointer(labels, n_rows),
        divergence=table_pointer(divergence, n_rows, k, "out"),
        log_lift=table_pointer(log_lift, n_rows, k, "out"),
        known_share=<double*>doubles_pointer(known_share, n_rows, "out"),
    )
    cdef int64_t bad_row = 0
    cdef Status status
    require_shape(matrix.matrix.n_columns == vocabulary.n_columns, "X")
    require_shape(vocabulary.n_features == centroids.centroids.n_features, "centroids")
    if partition != NULL:
        require_shape(centroids.n_side_rows in (0, partition.n_subsets), "centroids")
    with nogil:
        status = build.predict_rows(
            &matrix.matrix,
            partition,
            &vocabulary.vocabulary,
            &centroids.centroids,
            &out,
            n_threads,
            &bad_row,
        )
    raise_for_status(status, bad_row)


def fill_idf(
    double n_rows,
    const double[::1] rows_with_feature not None,  # IN [columns]
    double[::1] out not None,                      # OUT [columns]
):
    """Write each column's inverse document frequency."""
    cdef int64_t column
    require_shape(out.shape[0] == rows_with_feature.shape[0], "out")
    for column in range(out.shape[0]):
        out[column] = idf(n_rows, rows_with_feature[column])


def weigh_columns(
    double n_rows,
    const double[::1] rows_with_feature not None,  # IN [columns]
    const int32_t[::1] n_subsets not None,  # IN [columns] how many subsets have each
    int min_subsets,
    bint log_idf,
    float[::1] out not None,  # OUT [columns]
):
    """Write the weight that a PreparedMatrix gives each column; 0 drops the column."""
    cdef int64_t column
    require_shape(
        out.shape[0] == rows_with_feature.shape[0] == n_subsets.shape[0], "out"
    )
    for column in range(out.shape[0]):
        out[column] = weigh_column(
            n_rows, rows_with_feature[column], n_subsets[column], min_subsets, log_idf
        )
