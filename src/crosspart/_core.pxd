# The Cython API: `from crosspart cimport _core`. Every function runs without the GIL, on the best build for the
# processor. n_threads = 0 takes OpenMP's default. docs/embedding.md has the details.

from libc.stdint cimport int32_t, int64_t

from crosspart._types cimport (
    Centroids, ClassSums, Likelihood, Matrix, Partition, Preparation, Reading, Result, Scores, Settings, Status,
)

ctypedef void* Prepared

cdef Preparation default_preparation() noexcept nogil
cdef Settings default_settings(int n_clusters) noexcept nogil

# `subsets` and `weights` may be NULL. The matrix is not needed afterwards. On BAD_ROW, `bad_row` names the row.
cdef Status prepare_matrix(Prepared* out, const Matrix* matrix, const Partition* subsets, const double* weights,
                           const Preparation* how, int n_threads, int64_t* bad_row) noexcept nogil
cdef void free_prepared(Prepared prepared) noexcept nogil
cdef int64_t count_features(Prepared prepared) noexcept nogil

cdef Status fit_clusters(Prepared prepared, const Settings* settings, Result* result, int n_threads) noexcept nogil
# Steps 2 to 4 from `settings.start`; `centroid_share` is the previous p*(c), or NULL.
cdef Status find_centroids(Prepared prepared, const Settings* settings, const double* centroid_share,
                           Centroids* out, int n_threads) noexcept nogil
# Step 1.
cdef Status assign_clusters(Prepared prepared, const Centroids* centroids, double* membership, int32_t* labels,
                            int n_threads) noexcept nogil

cdef Status count_naive_bayes(const Matrix* matrix, const Reading* reading, const int32_t* labels,
                              const double* weights, const ClassSums* out, int n_threads,
                              int64_t* bad_row) noexcept nogil
cdef Status score_naive_bayes(const Matrix* matrix, const Likelihood* likelihoods, int n_likelihoods,
                              const Scores* out, int n_threads, int64_t* bad_row) noexcept nogil

cdef const char* instruction_set() noexcept nogil
