# The functions that `_core.pxd` declares.

cdef inline int threads_for(int wanted) noexcept nogil:
    return permitted(min(wanted, 1024) if wanted > 0 else openmp_max_threads())


cdef Preparation default_preparation() noexcept nogil:
    return Preparation(log_idf=True, smoothing=10, min_subsets=2, pooled=False, column_weights=NULL)


cdef Settings default_settings(int n_clusters) noexcept nogil:
    return Settings(n_clusters=n_clusters, beta=0, eta=0.5, gamma=0, assignment_prior=False, feature_prior=False,
                    max_iter=500, tol=2e-3, seed=0, start=NULL, start_entropy=0.8, ramp=30, watch=NULL, watcher=NULL)


cdef Status prepare_matrix(Prepared* out, const Matrix* matrix, const Partition* subsets, const double* weights,
                           const Preparation* how, int n_threads, int64_t* bad_row) noexcept nogil:
    return build.prepare(<Problem**>out, matrix, subsets, weights, how, threads_for(n_threads), bad_row)


cdef void free_prepared(Prepared prepared) noexcept nogil:
    free_problem(<Problem*>prepared)


cdef int64_t count_features(Prepared prepared) noexcept nogil:
    return (<Problem*>prepared).n_features


cdef Status fit_clusters(Prepared prepared, const Settings* settings, Result* result, int n_threads) noexcept nogil:
    return build.fit(<Problem*>prepared, settings, NULL, result, threads_for(n_threads))


cdef Status find_centroids(Prepared prepared, const Settings* settings, const double* centroid_share,
                           Centroids* out, int n_threads) noexcept nogil:
    return build.centroids(<Problem*>prepared, settings, centroid_share, out, threads_for(n_threads))


cdef Status assign_clusters(Prepared prepared, const Centroids* centroids, double* membership, int32_t* labels,
                            int n_threads) noexcept nogil:
    return build.assign(<Problem*>prepared, centroids, membership, labels, threads_for(n_threads))


cdef Status count_naive_bayes(const Matrix* matrix, const Reading* reading, const int32_t* labels,
                              const double* weights, const ClassSums* out, int n_threads,
                              int64_t* bad_row) noexcept nogil:
    return build.count(matrix, reading, labels, weights, out, threads_for(n_threads), bad_row)


cdef Status score_naive_bayes(const Matrix* matrix, const Likelihood* likelihoods, int n_likelihoods,
                              const Scores* out, int n_threads, int64_t* bad_row) noexcept nogil:
    return build.score(matrix, likelihoods, n_likelihoods, out, threads_for(n_threads), bad_row)


cdef const char* instruction_set() noexcept nogil:
    return build.name


cdef dict defaults():
    cdef Settings settings = default_settings(1)
    return {"max_iter": settings.max_iter, "tol": settings.tol, "start_entropy": settings.start_entropy,
            "ramp": settings.ramp}


DEFAULTS = defaults()
