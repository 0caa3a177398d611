/* SIMD and platform primitives: the only C in the package.
 *
 * Every loop that uses them is written in Cython. lanes.pxi and platform.pxi declare
 * them, and say what each does. tools/check_lanes.c tests the arithmetic on any target.
 *
 * `lanes` is one vector register. The f_ functions read it as floats, the d_ functions
 * as doubles, and the i32_ and i64_ functions, which only this file uses, as integers.
 * To add one, write it in both of the first two sections and declare it in lanes.pxi.
 */
#ifndef CROSSPART_PRIMITIVES_H
#define CROSSPART_PRIMITIVES_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _MSC_VER
#include <intrin.h>
#include <malloc.h>
#define PRIMITIVE static __forceinline
#else
#define PRIMITIVE static inline __attribute__((always_inline))
#endif

/* The bits of an IEEE number that lie below its exponent. */
#define FLOAT_MANTISSA_BITS 23
#define DOUBLE_MANTISSA_BITS 52

#if defined(__x86_64__) || defined(_M_X64)

/* ---- Lanes on x86-64: AVX2 where the compiler is told to use it, or else SSE2. */

#include <immintrin.h>

/* X86(name) is the intrinsic of that name for our width.
 * FOLD combines the halves of a register until four floats are left.
 * FOUR loads four floats into each group of four lanes. */
#ifdef __AVX2__
#define LANE_NAME "avx2"
#define X86(name) _mm256_##name
#define AS_INT _mm256_castps_si256
#define OF_INT _mm256_castsi256_ps
#define X86_FMA(kind, a, b, c) _mm256_fmadd_##kind(a, b, c)
#define FOLD(op, a) \
    _mm_##op##_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1))
#define FOUR(p) _mm256_broadcast_ps((const __m128 *)(p))
typedef __m256 lanes;
#else
#define LANE_NAME "sse2"
#define X86(name) _mm_##name
#define AS_INT _mm_castps_si128
#define OF_INT _mm_castsi128_ps
#define X86_FMA(kind, a, b, c) _mm_add_##kind(_mm_mul_##kind(a, b), c)
#define FOLD(op, a) (a)
#define FOUR _mm_loadu_ps
typedef __m128 lanes;
#endif
#define AS_DOUBLE X86(castps_pd)
#define OF_DOUBLE X86(castpd_ps)

/* Defines f_name and d_name, which work lane by lane. */
#define ARITHMETIC(name, symbol) \
    PRIMITIVE lanes f_##name(lanes a, lanes b) { return X86(name##_ps)(a, b); } \
    PRIMITIVE lanes d_##name(lanes a, lanes b) { \
        return OF_DOUBLE(X86(name##_pd)(AS_DOUBLE(a), AS_DOUBLE(b))); \
    }

/* Defines a function that combines all the floats of a register into one. */
#define ACROSS(name, op) \
    PRIMITIVE float name(lanes a) { \
        __m128 four = FOLD(op, a); \
        __m128 two = _mm_##op##_ps(four, _mm_movehl_ps(four, four)); \
        return _mm_cvtss_f32(_mm_##op##_ss(two, _mm_shuffle_ps(two, two, 1))); \
    }

ARITHMETIC(max, )
ACROSS(f_total, add)
ACROSS(f_largest, max)

PRIMITIVE lanes f_load(const void *p) { return X86(loadu_ps)((const float *)p); }
PRIMITIVE void f_store(void *p, lanes a) { X86(storeu_ps)((float *)p, a); }
PRIMITIVE lanes f_splat(float x) { return X86(set1_ps)(x); }
PRIMITIVE lanes d_splat(double x) { return OF_DOUBLE(X86(set1_pd)(x)); }

/* The four calls for one `p` share a load, and loads are what limits `sum_rows`. */
PRIMITIVE lanes f_splat_of_four(const float *p, int i) {
    lanes a = FOUR(p);
    if (i == 0) return X86(shuffle_ps)(a, a, 0x00);
    if (i == 1) return X86(shuffle_ps)(a, a, 0x55);
    if (i == 2) return X86(shuffle_ps)(a, a, 0xAA);
    return X86(shuffle_ps)(a, a, 0xFF);
}

PRIMITIVE lanes f_fma(lanes a, lanes b, lanes c) { return X86_FMA(ps, a, b, c); }
PRIMITIVE lanes d_fma(lanes a, lanes b, lanes c) {
    return OF_DOUBLE(X86_FMA(pd, AS_DOUBLE(a), AS_DOUBLE(b), AS_DOUBLE(c)));
}

PRIMITIVE lanes i32_add(lanes a, lanes b) {
    return OF_INT(X86(add_epi32)(AS_INT(a), AS_INT(b)));
}
PRIMITIVE lanes i32_sub(lanes a, lanes b) {
    return OF_INT(X86(sub_epi32)(AS_INT(a), AS_INT(b)));
}
PRIMITIVE lanes i64_add(lanes a, lanes b) {
    return OF_INT(X86(add_epi64)(AS_INT(a), AS_INT(b)));
}
/* Shift an integer up to where a number's exponent is, or down from there. */
PRIMITIVE lanes i32_to_exponent(lanes a) {
    return OF_INT(X86(slli_epi32)(AS_INT(a), FLOAT_MANTISSA_BITS));
}
PRIMITIVE lanes i64_to_exponent(lanes a) {
    return OF_INT(X86(slli_epi64)(AS_INT(a), DOUBLE_MANTISSA_BITS));
}
PRIMITIVE lanes i32_of_exponent(lanes a) {
    return OF_INT(X86(srai_epi32)(AS_INT(a), FLOAT_MANTISSA_BITS));
}
PRIMITIVE lanes i32_to_float(lanes a) { return X86(cvtepi32_ps)(AS_INT(a)); }

#else

/* ---- Lanes elsewhere. GCC and Clang lower these vectors to NEON, VSX and the like. */

#ifdef __ARM_NEON
#define LANE_NAME "neon"
#else
#define LANE_NAME "generic"
#endif
typedef float lanes __attribute__((vector_size(16)));
typedef double f64s __attribute__((vector_size(16)));
typedef int32_t i32s __attribute__((vector_size(16)));
typedef uint32_t u32s __attribute__((vector_size(16)));
typedef uint64_t u64s __attribute__((vector_size(16)));

/* Defines f_name and d_name, which work lane by lane. */
#define ARITHMETIC(name, symbol) \
    PRIMITIVE lanes f_##name(lanes a, lanes b) { return a symbol b; } \
    PRIMITIVE lanes d_##name(lanes a, lanes b) { \
        return (lanes)((f64s)a symbol (f64s)b); \
    }

/* The bits of `a` where the mask is set, and elsewhere those of `b`. */
PRIMITIVE lanes choose(i32s mask, lanes a, lanes b) {
    return (lanes)((mask & (i32s)a) | (~mask & (i32s)b));
}
PRIMITIVE lanes f_max(lanes a, lanes b) { return choose(a > b, a, b); }
PRIMITIVE lanes d_max(lanes a, lanes b) {
    return choose((i32s)((f64s)a > (f64s)b), a, b);
}
PRIMITIVE float f_total(lanes a) { return (a[0] + a[2]) + (a[1] + a[3]); }
PRIMITIVE float f_largest(lanes a) {
    lanes two = f_max(a, (lanes){a[2], a[3], a[0], a[1]});
    return two[0] > two[1] ? two[0] : two[1];
}

PRIMITIVE lanes f_load(const void *p) {
    lanes a;
    memcpy(&a, p, sizeof a);
    return a;
}
PRIMITIVE void f_store(void *p, lanes a) { memcpy(p, &a, sizeof a); }
PRIMITIVE lanes f_splat(float x) { return (lanes){x, x, x, x}; }
PRIMITIVE lanes d_splat(double x) { return (lanes)(f64s){x, x}; }
PRIMITIVE lanes f_splat_of_four(const float *p, int i) { return f_splat(p[i]); }

PRIMITIVE lanes f_fma(lanes a, lanes b, lanes c) { return a * b + c; }
PRIMITIVE lanes d_fma(lanes a, lanes b, lanes c) {
    return (lanes)((f64s)a * (f64s)b + (f64s)c);
}

PRIMITIVE lanes i32_add(lanes a, lanes b) { return (lanes)((u32s)a + (u32s)b); }
PRIMITIVE lanes i32_sub(lanes a, lanes b) { return (lanes)((u32s)a - (u32s)b); }
PRIMITIVE lanes i64_add(lanes a, lanes b) { return (lanes)((u64s)a + (u64s)b); }
PRIMITIVE lanes i32_to_exponent(lanes a) {
    return (lanes)((u32s)a << FLOAT_MANTISSA_BITS);
}
PRIMITIVE lanes i64_to_exponent(lanes a) {
    return (lanes)((u64s)a << DOUBLE_MANTISSA_BITS);
}
PRIMITIVE lanes i32_of_exponent(lanes a) {
    return (lanes)((i32s)a >> FLOAT_MANTISSA_BITS);
}
PRIMITIVE lanes i32_to_float(lanes a) {
    return __builtin_convertvector((i32s)a, lanes);
}

#endif

/* ---- Lanes on every target. */

ARITHMETIC(add, +)
ARITHMETIC(sub, -)
ARITHMETIC(mul, *)
ARITHMETIC(div, /)
#define FLOAT_LANES ((int)(sizeof(lanes) / sizeof(float)))
#define DOUBLE_LANES ((int)(sizeof(lanes) / sizeof(double)))

/* e^x for x in [-87, 88].
 *
 * With n the integer nearest to x / ln 2, and r = x - n ln 2, it is 2^n e^r. Taylor's
 * series gives e^r, and n is added to its exponent. */
PRIMITIVE lanes f_exp(lanes x) {
    const float inverse_ln2 = 1.44269504f;
    /* Adding 1.5 * 2^23 rounds to an integer, and leaves that in the low bits. */
    const float rounder = 12582912.0f;
    /* ln 2 = high - low, where `high` is so short that n * high is exact. */
    const float ln2_high = 0.693359375f;
    const float ln2_low = 2.12194440e-4f;

    lanes shifted = f_fma(x, f_splat(inverse_ln2), f_splat(rounder));
    lanes n = f_sub(shifted, f_splat(rounder));
    lanes r = f_fma(n, f_splat(ln2_low), f_fma(n, f_splat(-ln2_high), x));
    lanes series = f_fma(r, f_splat(1.0f / 720), f_splat(1.0f / 120));
    series = f_fma(series, r, f_splat(1.0f / 24));
    series = f_fma(series, r, f_splat(1.0f / 6));
    series = f_fma(series, r, f_splat(0.5f));
    series = f_fma(series, r, f_splat(1.0f));
    series = f_fma(series, r, f_splat(1.0f));
    return i32_add(series, i32_to_exponent(shifted));
}

/* e^x for x in [-708, 709], by the same method. */
PRIMITIVE lanes d_exp(lanes x) {
    static const double factorials[] = { /* from 12! down to 0! */
        479001600, 39916800, 3628800, 362880, 40320, 5040, 720, 120, 24, 6, 2, 1, 1,
    };
    const int n_terms = sizeof factorials / sizeof factorials[0];
    const double inverse_ln2 = 1.4426950408889634;
    const double rounder = 6755399441055744.0; /* 1.5 * 2^52 */
    const double ln2_high = 0.693359375;
    const double ln2_low = 2.1219444005469058e-4;

    lanes shifted = d_fma(x, d_splat(inverse_ln2), d_splat(rounder));
    lanes n = d_sub(shifted, d_splat(rounder));
    lanes r = d_fma(n, d_splat(ln2_low), d_fma(n, d_splat(-ln2_high), x));
    lanes series = d_splat(1.0 / factorials[0]);
    for (int i = 1; i < n_terms; i++) {
        series = d_fma(series, r, d_splat(1.0 / factorials[i]));
    }
    return i64_add(series, i64_to_exponent(shifted));
}

/* ln x for positive x that is not subnormal.
 *
 * With x = m 2^e, m in [sqrt(1/2), sqrt(2)) and s = (m - 1) / (m + 1), it is
 * e ln 2 + 2 atanh s. Four terms of Taylor's series give the latter. */
PRIMITIVE lanes f_log(lanes x) {
    const float sqrt_half = 0.70710678f;
    const float ln2 = 0.69314718f;

    lanes e = i32_of_exponent(i32_sub(x, f_splat(sqrt_half)));
    lanes m = i32_sub(x, i32_to_exponent(e));
    lanes s = f_div(f_sub(m, f_splat(1.0f)), f_add(m, f_splat(1.0f)));
    lanes square = f_mul(s, s);
    lanes series = f_fma(square, f_splat(2.0f / 7), f_splat(2.0f / 5));
    series = f_fma(series, square, f_splat(2.0f / 3));
    series = f_fma(series, square, f_splat(2.0f));
    return f_fma(i32_to_float(e), f_splat(ln2), f_mul(series, s));
}

/* ---- The platform. */

#ifdef _OPENMP
#include <omp.h>
#define OPENMP_VERSION _OPENMP
#define openmp_max_threads omp_get_max_threads
#else
#define OPENMP_VERSION 0
#define openmp_max_threads() 1
#endif

#ifdef __linux__
#include <sys/mman.h>
#endif

#define CACHE_LINE 64

/* Memory that starts at a cache line. NULL means failure, even for 0 bytes. */
static inline void *aligned_new(size_t bytes) {
    if (bytes == 0) bytes = 1;
#ifdef _WIN32
    return _aligned_malloc(bytes, CACHE_LINE);
#else
    /* Large blocks ask for huge pages, which spare scattered reads most TLB misses. */
    const size_t huge_page = (size_t)1 << 21;
    const int is_large = bytes >= huge_page;
    void *block;
    if (posix_memalign(&block, is_large ? huge_page : CACHE_LINE, bytes)) return NULL;
#ifdef MADV_HUGEPAGE
    if (is_large) madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
#endif
}

#ifdef _WIN32
#define aligned_delete _aligned_free
#else
#define aligned_delete free
#endif

#ifdef _MSC_VER
PRIMITIVE int lowest_bit(uint64_t word) {
    unsigned long position;
    _BitScanForward64(&position, word);
    return (int)position;
}
#define prefetch(p) _mm_prefetch((const char *)(p), _MM_HINT_T0)
#else
#define lowest_bit __builtin_ctzll
#define prefetch __builtin_prefetch
#endif

/* Whether both the processor and the operating system support AVX2 and FMA. */
static inline int cpu_has_avx2(void) {
#if defined(_M_X64)
    enum { EBX = 1, ECX = 2 };
    const int fma_osxsave_avx = 1 << 12 | 1 << 27 | 1 << 28;
    /* MSVC's /arch:AVX2 may also emit the BMI instructions. */
    const int bmi1_avx2_bmi2 = 1 << 3 | 1 << 5 | 1 << 8;
    /* The system must save these registers when it switches threads. */
    const unsigned xmm_ymm = 1 << 1 | 1 << 2;
    int basic[4], extended[4];
    __cpuid(basic, 1);
    if ((basic[ECX] & fma_osxsave_avx) != fma_osxsave_avx) return 0;
    if ((_xgetbv(0) & xmm_ymm) != xmm_ymm) return 0;
    __cpuidex(extended, 7, 0);
    return (extended[EBX] & bmi1_avx2_bmi2) == bmi1_avx2_bmi2;
#elif defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return 0;
#endif
}

#endif
