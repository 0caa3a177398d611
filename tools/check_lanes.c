/* Every lane primitive against libm. Build it for any target and run it there, or under qemu. */
#include <math.h>
#include <stdio.h>

#include "primitives.h"

static int failures;

static void expect(const char *name, double found, double wanted, double tolerance) {
    if (fabs(found - wanted) <= tolerance * fabs(wanted)) return;
    if (failures++ < 10) printf("%s: %.17g, not %.17g\n", name, found, wanted);
}

#define EACH(type, count, vector, wanted, tolerance) do { \
    type out[8]; \
    f_store(out, vector); \
    for (int i = 0; i < count; i++) expect(#vector, out[i], wanted, tolerance); \
} while (0)
#define FLOATS(vector, wanted) EACH(float, FLOAT_LANES, vector, wanted, 5e-7)
#define DOUBLES(vector, wanted) EACH(double, DOUBLE_LANES, vector, wanted, 1e-15)

int main(void) {
    for (int trial = 0; trial < 20000; trial++) {
        float x[8], y[8], top = -INFINITY;
        double u[8], v[8], total = 0;
        for (int i = 0; i < FLOAT_LANES; i++) {
            x[i] = (float)(160.0 * rand() / RAND_MAX - 80), y[i] = expf(x[i] / 2);
            u[i] = 8.7 * x[i], v[i] = y[i];
            top = fmaxf(top, x[i]), total += y[i];
        }
        lanes a = f_load(x), b = f_load(y), c = f_load(u), d = f_load(v);
        FLOATS(f_add(a, b), x[i] + y[i]);
        FLOATS(f_sub(a, b), x[i] - y[i]);
        FLOATS(f_mul(a, f_splat(3)), 3 * x[i]);
        FLOATS(f_div(a, b), x[i] / y[i]);
        FLOATS(f_max(a, f_splat(1)), fmaxf(x[i], 1));
        FLOATS(f_fma(a, a, b), x[i] * x[i] + y[i]);
        FLOATS(f_exp(a), exp(x[i]));
        FLOATS(f_log(b), log(y[i]));
        DOUBLES(d_add(c, d), u[i] + v[i]);
        DOUBLES(d_sub(c, d), u[i] - v[i]);
        DOUBLES(d_mul(c, d_splat(3)), 3 * u[i]);
        DOUBLES(d_max(c, d_splat(1)), fmax(u[i], 1));
        DOUBLES(d_fma(c, c, d), u[i] * u[i] + v[i]);
        DOUBLES(d_exp(c), exp(u[i]));
        expect("f_largest", f_largest(a), top, 0);
        expect("f_total", f_total(b), total, 5e-7);
    }
    printf("%s lanes: %d failures\n", LANE_NAME, failures);
    return failures > 0;
}
