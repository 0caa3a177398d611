/* Checks the arithmetic of primitives.h against libm, on random lanes.
 *
 * It needs no Python, so it can be built for any target and run there or under qemu:
 *
 *     cc -O3 -Isrc/crosspart/_native/common tools/check_lanes.c -lm -o lanes && ./lanes
 */
#include <math.h>
#include <stdio.h>

#include "primitives.h"

#define TRIALS 20000
#define MAX_REPORTS 10
/* Relative errors, of about four units in the last place. */
#define FLOAT_TOLERANCE 5e-7
#define DOUBLE_TOLERANCE 1e-15

static int failures;

static void expect(const char *name, double found, double wanted, double tolerance) {
    if (fabs(found - wanted) <= tolerance * fabs(wanted)) return;
    if (failures < MAX_REPORTS) printf("%s: %.17g, not %.17g\n", name, found, wanted);
    failures++;
}

/* Compares each lane of `vector` with `wanted`, an expression in the lane number i. */
#define EACH(type, count, vector, wanted, tolerance) do { \
    type out[count]; \
    f_store(out, vector); \
    for (int i = 0; i < count; i++) expect(#vector, out[i], wanted, tolerance); \
} while (0)
#define FLOATS(vector, wanted) \
    EACH(float, FLOAT_LANES, vector, wanted, FLOAT_TOLERANCE)
#define DOUBLES(vector, wanted) \
    EACH(double, DOUBLE_LANES, vector, wanted, DOUBLE_TOLERANCE)

/* x is within the range of f_exp, and y is positive. */
static void check_floats(const float *x, const float *y) {
    lanes a = f_load(x);
    lanes b = f_load(y);
    FLOATS(f_add(a, b), x[i] + y[i]);
    FLOATS(f_sub(a, b), x[i] - y[i]);
    FLOATS(f_mul(a, f_splat(3)), 3 * x[i]);
    FLOATS(f_div(a, b), x[i] / y[i]);
    FLOATS(f_max(a, f_splat(1)), fmaxf(x[i], 1));
    FLOATS(f_fma(a, a, b), x[i] * x[i] + y[i]);
    FLOATS(f_exp(a), exp(x[i]));
    FLOATS(f_log(b), log(y[i]));
    for (int which = 0; which < 4; which++) FLOATS(f_splat_of_four(x, which), x[which]);

    float largest = -INFINITY;
    double total = 0;
    for (int i = 0; i < FLOAT_LANES; i++) {
        largest = fmaxf(largest, x[i]);
        total += y[i];
    }
    expect("f_largest", f_largest(a), largest, 0);
    expect("f_total", f_total(b), total, FLOAT_TOLERANCE);
}

/* x is within the range of d_exp, and y is positive. */
static void check_doubles(const double *x, const double *y) {
    lanes a = f_load(x);
    lanes b = f_load(y);
    DOUBLES(d_add(a, b), x[i] + y[i]);
    DOUBLES(d_sub(a, b), x[i] - y[i]);
    DOUBLES(d_mul(a, d_splat(3)), 3 * x[i]);
    DOUBLES(d_max(a, d_splat(1)), fmax(x[i], 1));
    DOUBLES(d_fma(a, a, b), x[i] * x[i] + y[i]);
    DOUBLES(d_exp(a), exp(x[i]));
}

int main(void) {
    for (int trial = 0; trial < TRIALS; trial++) {
        float x[FLOAT_LANES], y[FLOAT_LANES];
        double wide_x[FLOAT_LANES], wide_y[FLOAT_LANES];
        for (int i = 0; i < FLOAT_LANES; i++) {
            x[i] = (float)(160.0 * rand() / RAND_MAX - 80);
            y[i] = expf(x[i] / 2);
            wide_x[i] = 8.7 * x[i]; /* from -696 to 696 */
            wide_y[i] = y[i];
        }
        check_floats(x, y);
        check_doubles(wide_x, wide_y);
    }
    printf("%s lanes: %d failures\n", LANE_NAME, failures);
    return failures > 0;
}
