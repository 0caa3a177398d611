# The Cython API: the functions that _core.pxd declares and explains.
#
# Needs: common/platform.pxi, cluster/structs.pxi, cluster/prepare.pxi,
#     cluster/schedule/evidence.pxi, cluster/schedule/kinship.pxi, bindings/builds.pxi,
#     bindings/threads.pxi
# Provides: default_preparation, default_settings, prepare_matrix, free_prepared,
#     count_features, fit_clusters, find_centroids, assign_clusters, count_naive_bayes,
#     score_naive_bayes, instruction_set, DEFAULTS

cdef enum:
    MAX_THREADS = 1024  # each gets scratch space, so a wild request is cut short


cdef inline int threads_for(int wanted) noexcept nogil:
    """Return the threads to use for an embedder's `n_threads`."""
    if wanted <= 0:
        return limit_threads(openmp_max_threads())
    return limit_threads(min(wanted, <int>MAX_THREADS))


cdef Preparation default_preparation() noexcept nogil:
    return Preparation(
        log_idf=True,
        by_power=True,
        automatic_only=False,
        smoothing=10,
        min_subsets=2,
        pooled=False,
        column_weights=NULL,
    )


cdef Settings default_settings(int n_clusters) noexcept nogil:
    return Settings(
        n_clusters=n_clusters,
        beta=0,
        eta=0.5,
        gamma=0,
        assignment_prior=False,
        feature_prior=False,
        max_iter=500,
        tol=2e-3,
        seed=0,
        start=NULL,
        start_entropy=0.7,
        ramp=24,
        length_is_content=False,
        discriminant=NULL,
        watch=NULL,
        watcher=NULL,
    )


cdef Status prepare_matrix(
    Prepared* out,             # OUT
    const Matrix* matrix,      # IN
    const Partition* subsets,  # IN, or NULL
    const double* weights,     # IN [rows], or NULL
    const Preparation* how,    # IN
    int n_threads,
    int64_t* bad_row,          # OUT
) noexcept nogil:
    return build.prepare_problem(
        <Problem**>out, matrix, subsets, weights, how, threads_for(n_threads), bad_row
    )


cdef void free_prepared(
    Prepared prepared,  # IN/OUT, or NULL
) noexcept nogil:
    free_problem(<Problem*>prepared)


cdef int64_t count_features(
    Prepared prepared,  # IN
) noexcept nogil:
    return (<Problem*>prepared).n_features


cdef Status fit_clusters(
    Prepared prepared,         # IN
    const Settings* settings,  # IN
    Result* result,            # IN/OUT
    int n_threads,
) noexcept nogil:
    return build.fit_problem(
        <Problem*>prepared, settings, NULL, result, threads_for(n_threads)
    )


cdef Status find_centroids(
    Prepared prepared,             # IN
    const Settings* settings,      # IN
    const double* centroid_share,  # IN [clusters], or NULL
    Centroids* out,                # IN/OUT
    int n_threads,
) noexcept nogil:
    return build.step_centroids(
        <Problem*>prepared, settings, centroid_share, out, threads_for(n_threads)
    )


cdef Status assign_clusters(
    Prepared prepared,           # IN
    const Centroids* centroids,  # IN
    double* membership,          # OUT [rows x clusters], or NULL
    int32_t* labels,             # OUT [rows], or NULL
    int n_threads,
) noexcept nogil:
    return build.step_assign(
        <Problem*>prepared, centroids, membership, labels, threads_for(n_threads)
    )


cdef Status count_naive_bayes(
    const Matrix* matrix,    # IN
    const Reading* reading,  # IN
    const int32_t* labels,   # IN [rows]
    const double* weights,   # IN [rows], or NULL
    const ClassSums* out,    # IN/OUT: the tables that it points to
    int n_threads,
    int64_t* bad_row,        # OUT
) noexcept nogil:
    return build.count_classes(
        matrix, reading, labels, weights, out, threads_for(n_threads), bad_row
    )


cdef Status score_naive_bayes(
    const Matrix* matrix,           # IN
    const Likelihood* likelihoods,  # IN [n_likelihoods]
    int n_likelihoods,
    const Scores* out,              # IN, and OUT for its arrays `out` and `labels`
    int n_threads,
    int64_t* bad_row,               # OUT
) noexcept nogil:
    return build.score_classes(
        matrix, likelihoods, n_likelihoods, out, threads_for(n_threads), bad_row
    )


cdef const char* instruction_set() noexcept nogil:
    return build.instruction_set


cdef dict defaults_for_python():
    """Return the default settings that `kernels.Settings` takes from here."""
    cdef Settings settings = default_settings(1)
    return {
        "max_iter": settings.max_iter,
        "tol": settings.tol,
        "start_entropy": settings.start_entropy,
        "ramp": settings.ramp,
        "least_evidence": LEAST_EVIDENCE,
        "least_kinship": LEAST_KINSHIP,
        "fitted_rows": FITTED_ROWS,
    }


DEFAULTS = defaults_for_python()
