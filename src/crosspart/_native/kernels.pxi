# Every kernel, and the table through which they are reached.
#
# This file is compiled once for each instruction set: into `_core` for the baseline,
# and into `_core_avx2`. Nothing that it includes touches Python or needs the GIL.
#
# Needs: common/lanes.pxi, cluster/structs.pxi, cluster/prepare.pxi, cluster/state.pxi,
#     cluster/steps.pxi, cluster/fit.pxi, cluster/shards.pxi, cluster/predict.pxi,
#     bayes/count.pxi, bayes/score.pxi
# Provides: Build, this_build

# Every included file may use these names without listing a need.
from libc.math cimport INFINITY, NAN, exp, fabs, isfinite, log, log1p, log2, sqrt

from crosspart._types cimport (
    BAD_ARGUMENT, BAD_ROW, COUNTS, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, JOINT,
    LOG_POSTERIOR, MEASUREMENTS, NO_FEATURES, NO_MEMORY, OK, POSTERIOR, PRESENCE,
    STOPPED, UINT8, UINT16, UINT32, UINT64, Answer, Centroids, ClassSums, Event,
    Likelihood, Matrix, Number, Partition, Preparation, Reading, Result, Scores,
    Settings, Status,
)

include "common/platform.pxi"
include "common/lanes.pxi"
include "common/runs.pxi"
include "common/rows.pxi"

# Preparing a matrix for clustering.
include "cluster/structs.pxi"
include "cluster/weighting.pxi"
include "cluster/subsets.pxi"
include "cluster/folds.pxi"
include "cluster/feature_choice.pxi"
include "cluster/blocks.pxi"
include "cluster/panels.pxi"
include "cluster/smoothing.pxi"
include "cluster/prepare.pxi"

# One iteration.
include "cluster/state.pxi"
include "cluster/transfer.pxi"
include "cluster/subset_weights.pxi"
include "cluster/feature_pass.pxi"
include "cluster/row_pass.pxi"
include "cluster/steps.pxi"

# Whole fits, and new rows.
include "cluster/schedule/sample.pxi"
include "cluster/schedule/fold_steps.pxi"
include "cluster/schedule/cooling.pxi"
include "cluster/schedule/subset_bias.pxi"
include "cluster/schedule/discriminant.pxi"
include "cluster/schedule/plan.pxi"
include "cluster/schedule/jury.pxi"
include "cluster/schedule/merging.pxi"
include "cluster/schedule/duplicates.pxi"
include "cluster/schedule/evidence.pxi"
include "cluster/schedule/votes.pxi"
include "cluster/schedule/hearings.pxi"
include "cluster/schedule/refining.pxi"
include "cluster/schedule/schedule.pxi"
include "cluster/schedule/kinship.pxi"
include "cluster/schedule/excerpts.pxi"
include "cluster/schedule/stages.pxi"
include "cluster/redundancy.pxi"
include "cluster/fit.pxi"
include "cluster/shards.pxi"
include "cluster/predict.pxi"

include "bayes/events.pxi"
include "bayes/count.pxi"
include "bayes/score.pxi"


cdef struct Build:
    # The entry points of one instruction set. Each field has the name of its kernel,
    # whose definition explains the arguments. To add a kernel, give it a field here and
    # in `this_build`, and call it as `build.name(...)` from a file in bindings/.
    const char* instruction_set
    Status (*prepare_problem)(
        Problem**, const Matrix*, const Partition*, const double*, const Preparation*,
        int, int64_t*,
    ) noexcept nogil
    Status (*fit_problem)(
        const Problem*, const Settings*, const Remote*, Result*, int
    ) noexcept nogil
    Status (*step_centroids)(
        const Problem*, const Settings*, const double*, Centroids*, int
    ) noexcept nogil
    Status (*step_assign)(
        const Problem*, const Centroids*, double*, int32_t*, int
    ) noexcept nogil
    Status (*advance_shard)(
        State*, const Problem*, const Settings*, const Centroids*, const ShardOutput*,
        int,
    ) noexcept nogil
    Status (*predict_rows)(
        const Matrix*, const Partition*, const Vocabulary*, const Centroids*,
        const Assignment*, int, int64_t*,
    ) noexcept nogil
    Status (*count_classes)(
        const Matrix*, const Reading*, const int32_t*, const double*, const ClassSums*,
        int, int64_t*,
    ) noexcept nogil
    Status (*score_classes)(
        const Matrix*, const Likelihood*, int, const Scores*, int, int64_t*
    ) noexcept nogil


cdef Build this_build = Build(
    instruction_set=LANE_NAME,
    prepare_problem=prepare_problem,
    fit_problem=fit_problem,
    step_centroids=step_centroids,
    step_assign=step_assign,
    advance_shard=advance_shard,
    predict_rows=predict_rows,
    count_classes=count_classes,
    score_classes=score_classes,
)
