# Python's way into the naive Bayes kernels. _types.pxd explains their structs.
#
# Needs: common/lanes.pxi, bayes/score.pxi, bindings/builds.pxi,
#     bindings/python_checks.pxi, bindings/python_matrix.pxi
# Provides: ReadingView, LikelihoodView, count_by_class, score_by_class

EVENTS = {"counts": COUNTS, "presence": PRESENCE, "measurements": MEASUREMENTS}
ANSWERS = {"joint": JOINT, "log_posterior": LOG_POSTERIOR, "posterior": POSTERIOR}

cdef enum:
    MAX_LIKELIHOODS = 8  # they fit on the stack, as a model has one for each kind


cdef class ReadingView:
    """A `Reading`: which columns are features, and how their values are read.

    `event` is "counts", "presence" or "measurements".
    """

    cdef Reading reading
    cdef int64_t n_columns  # of the matrices that it can read
    cdef object feature_of  # kept alive

    def __cinit__(
        self,
        str event,
        double threshold,
        int64_t n_features,
        const int32_t[::1] feature_of,  # IN [columns] -1 to pass over; None for all
    ):
        self.reading = Reading(
            event=<Event><int>EVENTS[event],
            threshold=threshold,
            n_features=n_features,
            feature_of=NULL,
        )
        if feature_of is None:
            self.n_columns = n_features
            return
        require_within(feature_of, -1, n_features, "feature_of")
        self.n_columns = feature_of.shape[0]
        self.feature_of = feature_of
        self.reading.feature_of = &feature_of[0]


cdef class LikelihoodView:
    """A `Likelihood`. In its arrays, `width` is `n_classes` padded to a multiple of 4.

    The last two arguments are for measurements that are far from zero.
    """

    cdef Likelihood likelihood
    cdef ReadingView reading
    cdef tuple arrays  # kept alive

    def __cinit__(
        self,
        ReadingView reading not None,  # IN
        int n_classes,
        const double[:, ::1] table not None,  # IN [features, or twice as many x width]
        const double[::1] bias not None,  # IN [width]
        const double[::1] rate,  # IN [width], or None
        const int32_t[::1] stiff_of,  # IN [features] each one's place in `stiff`, or -1
        const double[:, :, ::1] stiff,  # IN [centred features x 2 x width], or None
    ):
        cdef int64_t width = padded(n_classes, STORED_DOUBLES)
        cdef int64_t n_features = reading.reading.n_features
        cdef int rows_per_feature = 2 if reading.reading.event == MEASUREMENTS else 1
        require_shape(
            n_classes > 0
            and table.shape[0] == rows_per_feature * n_features
            and table.shape[1] == bias.shape[0] == width,
            "the model",
        )
        self.reading = reading
        self.arrays = (table, bias, rate, stiff_of, stiff)
        self.likelihood = Likelihood(
            reading=reading.reading,
            n_classes=n_classes,
            table=&table[0, 0],
            bias=&bias[0],
            rate=doubles_pointer(rate, width, "the model"),
            exposure=NULL,
            n_stiff=0,
            stiff_of=NULL,
            stiff=NULL,
        )
        if stiff is not None and stiff.shape[0]:
            require_shape(
                stiff_of.shape[0] == n_features
                and stiff.shape[1] == 2
                and stiff.shape[2] == width,
                "the model",
            )
            require_within(stiff_of, -1, stiff.shape[0], "the model")
            self.likelihood.n_stiff = stiff.shape[0]
            self.likelihood.stiff_of = &stiff_of[0]
            self.likelihood.stiff = &stiff[0, 0, 0]


def count_by_class(
    MatrixView matrix not None,  # IN
    ReadingView reading not None,  # IN
    const int32_t[::1] labels not None,  # IN [rows] a negative one passes the row over
    const double[::1] weights,  # IN [rows], or None for ones
    int n_classes,
    double[:, ::1] sums,  # IN/OUT [classes x features], or None only to check the rows
    const double[:, ::1] centres,  # IN [classes x features], or None
    double[:, ::1] coverage,  # IN/OUT [classes x features], given with `centres`
    int n_threads,
):
    """Add each row, times its weight, to its class's row of `sums`. Raises BadRow.

    With `centres`, add (value - centre)^2 for each stored value instead, and add the
    row's weight to `coverage` there.
    """
    cdef const Matrix* rows = &matrix.matrix
    cdef int64_t n_features = reading.reading.n_features
    cdef ClassSums out = ClassSums(
        n_classes=n_classes,
        sums=table_pointer(sums, n_classes, n_features, "out"),
        centres=table_pointer(centres, n_classes, n_features, "centres"),
        coverage=table_pointer(coverage, n_classes, n_features, "coverage"),
    )
    require_shape(rows.n_columns == reading.n_columns, "X")
    require_shape(labels.shape[0] == rows.n_rows, "labels")
    require_shape((centres is None) == (coverage is None), "coverage")
    cdef const int32_t* classes = &labels[0]
    cdef const double* row_weights = doubles_pointer(
        weights, rows.n_rows, "sample_weight"
    )
    cdef int64_t bad_row = 0
    cdef Status status
    with nogil:
        status = build.count_classes(
            rows, &reading.reading, classes, row_weights, &out, n_threads, &bad_row
        )
    raise_for_status(status, bad_row)


def score_by_class(
    MatrixView matrix not None,  # IN
    list views,  # IN: LikelihoodViews, whose log-likelihoods are added up
    const double[::1] log_prior not None,  # IN [classes]
    const double[::1] exposure,  # IN [rows], or None for each row's total
    const double[:, ::1] start,  # IN [rows x classes] more log-likelihoods, or None
    str answer,
    double[:, ::1] out,  # OUT [rows x classes], or None
    int32_t[::1] labels,  # OUT [rows] the most probable class, or None
    int n_threads,
):
    """Score each row under each class. Raises BadRow, also if a score overflows.

    `answer` says what `out` gets: "joint", "log_posterior" or "posterior".
    """
    cdef const Matrix* rows = &matrix.matrix
    cdef int n_classes = log_prior.shape[0]
    cdef Scores scores = Scores(
        n_classes=n_classes,
        log_prior=&log_prior[0],
        start=table_pointer(start, rows.n_rows, n_classes, "start"),
        answer=<Answer><int>ANSWERS[answer],
        out=table_pointer(out, rows.n_rows, n_classes, "out"),
        labels=labels_pointer(labels, rows.n_rows),
    )
    cdef int n_likelihoods = len(views)
    require_shape(n_likelihoods <= MAX_LIKELIHOODS, "the list of likelihoods")
    cdef const double* exposures = doubles_pointer(exposure, rows.n_rows, "exposure")

    # Copies, because the exposure belongs to this call and the views may be shared.
    cdef Likelihood[MAX_LIKELIHOODS] likelihoods
    cdef LikelihoodView view
    cdef int index
    for index in range(n_likelihoods):
        view = views[index]
        require_shape(view.reading.n_columns == rows.n_columns, "X")
        require_shape(view.likelihood.n_classes == n_classes, "log_prior")
        likelihoods[index] = view.likelihood
        likelihoods[index].exposure = exposures

    cdef int64_t bad_row = 0
    cdef Status status
    with nogil:
        status = build.score_classes(
            rows, likelihoods, n_likelihoods, &scores, n_threads, &bad_row
        )
    raise_for_status(status, bad_row)
