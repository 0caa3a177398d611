# Python's way into the naive Bayes kernels.

EVENTS = {"counts": COUNTS, "presence": PRESENCE, "measurements": MEASUREMENTS}
ANSWERS = {"joint": JOINT, "log_posterior": LOG_POSTERIOR, "posterior": POSTERIOR}

cdef enum:
    MOST_LIKELIHOODS = 8


cdef int require_below(const int32_t[::1] indices, int64_t limit, str what) except -1:
    cdef int64_t i
    cdef int32_t lowest = -1, highest = -1
    for i in range(indices.shape[0]):
        lowest, highest = min(lowest, indices[i]), max(highest, indices[i])
    return require(lowest == -1 and highest < limit, what)


cdef class ReadingView:
    cdef Reading reading
    cdef int64_t n_columns
    cdef object feature_of

    def __cinit__(self, str event, double threshold, int64_t n_features, const int32_t[::1] feature_of):
        self.reading, self.n_columns = Reading(<Event><int>EVENTS[event], threshold, n_features, NULL), n_features
        if feature_of is not None:
            require_below(feature_of, n_features, "feature_of")
            self.feature_of, self.n_columns, self.reading.feature_of = feature_of, len(feature_of), &feature_of[0]


cdef class LikelihoodView:
    cdef Likelihood likelihood
    cdef ReadingView reading
    cdef tuple arrays

    def __cinit__(self, ReadingView reading not None, int n_classes, const double[:, ::1] table not None,
                  const double[::1] bias not None, const double[::1] rate, const int32_t[::1] stiff_of,
                  const double[:, :, ::1] stiff):
        cdef int64_t width = padded(n_classes, STORED_DOUBLES), n_features = reading.reading.n_features
        require(table.shape[0] == n_features << (reading.reading.event == MEASUREMENTS) and n_classes > 0
                and table.shape[1] == bias.shape[0] == width and (rate is None or rate.shape[0] == width), "the model")
        self.reading, self.arrays = reading, (table, bias, rate, stiff_of, stiff)
        self.likelihood = Likelihood(reading.reading, n_classes, &table[0, 0], &bias[0], NULL, NULL, 0, NULL, NULL)
        if rate is not None:
            self.likelihood.rate = &rate[0]
        if stiff is not None and stiff.shape[0]:
            require(stiff_of.shape[0] == n_features and stiff.shape[1] == 2 and stiff.shape[2] == width, "the model")
            require_below(stiff_of, stiff.shape[0], "the model")
            self.likelihood.n_stiff, self.likelihood.stiff_of = stiff.shape[0], &stiff_of[0]
            self.likelihood.stiff = &stiff[0, 0, 0]


def count_by_class(MatrixView matrix not None, ReadingView reading not None, const int32_t[::1] labels not None,
                   const double[::1] weights, int n_classes, double[:, ::1] sums, const double[:, ::1] centres,
                   double[:, ::1] coverage, int n_threads):
    cdef int64_t n_features = reading.reading.n_features, bad_row = 0
    cdef ClassSums out = ClassSums(
        n_classes, table_of_shape(sums, n_classes, n_features, "out"),
        table_of_shape(centres, n_classes, n_features, "centres"),
        table_of_shape(coverage, n_classes, n_features, "coverage"))
    cdef const double* row_weights = NULL
    cdef Status status
    require(matrix.matrix.n_columns == reading.n_columns, "X")
    require(labels.shape[0] == matrix.matrix.n_rows and (centres is None) == (coverage is None), "labels")
    if weights is not None:
        require(weights.shape[0] == matrix.matrix.n_rows, "sample_weight")
        row_weights = &weights[0]
    with nogil:
        status = build.count(&matrix.matrix, &reading.reading, &labels[0], row_weights, &out, n_threads, &bad_row)
    check(status, bad_row)


def score_by_class(MatrixView matrix not None, list views, const double[::1] log_prior not None,
                   const double[::1] exposure, const double[:, ::1] start, str answer, double[:, ::1] out,
                   int32_t[::1] labels, int n_threads):
    cdef Likelihood[MOST_LIKELIHOODS] likelihoods
    cdef LikelihoodView view
    cdef int64_t n_rows = matrix.matrix.n_rows, bad_row = 0
    cdef int n_classes = log_prior.shape[0], count = 0
    cdef Scores scores = Scores(n_classes, &log_prior[0], table_of_shape(start, n_rows, n_classes, "start"),
                                <Answer><int>ANSWERS[answer],
                                table_of_shape(out, n_rows, n_classes, "out"), one_a_row(labels, n_rows))
    cdef Status status
    require(len(views) <= MOST_LIKELIHOODS, "the list of likelihoods")
    require(exposure is None or exposure.shape[0] == n_rows, "exposure")
    for view in views:
        require(view.reading.n_columns == matrix.matrix.n_columns, "X")
        require(view.likelihood.n_classes == n_classes, "log_prior")
        likelihoods[count] = view.likelihood
        if exposure is not None:
            likelihoods[count].exposure = &exposure[0]
        count += 1
    with nogil:
        status = build.score(&matrix.matrix, likelihoods, count, &scores, n_threads, &bad_row)
    check(status, bad_row)
