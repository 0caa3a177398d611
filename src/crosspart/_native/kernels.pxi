# Every kernel, and the table through which they are reached. Compiled once for each instruction set.

include "platform.pxi"
include "structs.pxi"
include "lanes.pxi"
include "rows.pxi"
include "weighting.pxi"
include "panels.pxi"
include "prepare.pxi"
include "state.pxi"
include "steps.pxi"
include "sample.pxi"
include "revival.pxi"
include "schedule.pxi"
include "fit.pxi"
include "shards.pxi"
include "predict.pxi"
include "bayes_count.pxi"
include "bayes_score.pxi"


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
