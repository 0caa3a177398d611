# Every kernel, and the table through which they are reached. Compiled once for each instruction set.

include "common/platform.pxi"
include "cluster/structs.pxi"
include "common/lanes.pxi"
include "common/rows.pxi"
include "cluster/weighting.pxi"
include "cluster/panels.pxi"
include "cluster/prepare.pxi"
include "cluster/state.pxi"
include "cluster/steps.pxi"
include "cluster/schedule/sample.pxi"
include "cluster/schedule/reseeding.pxi"
include "cluster/schedule/schedule.pxi"
include "cluster/fit.pxi"
include "cluster/shards.pxi"
include "cluster/predict.pxi"
include "bayes/count.pxi"
include "bayes/score.pxi"


cdef struct Build:
    const char* name
    Status (*prepare)(Problem**, const Matrix*, const Partition*, const double*, const Preparation*, int,
                      int64_t*) noexcept nogil
    Status (*fit)(const Problem*, const Settings*, const Remote*, Result*, int) noexcept nogil
    Status (*centroids)(const Problem*, const Settings*, const double*, Centroids*, int) noexcept nogil
    Status (*assign)(const Problem*, const Centroids*, double*, int32_t*, int) noexcept nogil
    Status (*advance)(State*, const Problem*, const Settings*, const Centroids*, float*, const int32_t*,
                      double*, double*, int32_t*, int) noexcept nogil
    Status (*predict)(const Matrix*, const Partition*, const Vocabulary*, const Centroids*, const Assignment*,
                      int, int64_t*) noexcept nogil
    Status (*count)(const Matrix*, const Reading*, const int32_t*, const double*, const ClassSums*, int,
                    int64_t*) noexcept nogil
    Status (*score)(const Matrix*, const Likelihood*, int, const Scores*, int, int64_t*) noexcept nogil


cdef Build this_build = Build(
    LANE_NAME, prepare_problem, fit_problem, step_centroids, step_assign, advance_shard, predict_rows,
    count_classes, score_classes)
