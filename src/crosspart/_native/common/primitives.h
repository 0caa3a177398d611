/* Lane and platform primitives. Every loop that uses them is written in Cython. */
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

/* ---- Lanes: one register, read as floats by f_*, as doubles by d_*, as integers by i32_* and i64_*. */

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>
#ifdef __AVX2__
#define LANE_NAME "avx2"
#define X86(name) _mm256_##name
#define AS_INT _mm256_castps_si256
#define OF_INT _mm256_castsi256_ps
#define X86_FMA(kind, a, b, c) _mm256_fmadd_##kind(a, b, c)
#define FOLD(op, a) _mm_##op##_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1))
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
#define ARITHMETIC(name, symbol) \
    PRIMITIVE lanes f_##name(lanes a, lanes b) { return X86(name##_ps)(a, b); } \
    PRIMITIVE lanes d_##name(lanes a, lanes b) { return OF_DOUBLE(X86(name##_pd)(AS_DOUBLE(a), AS_DOUBLE(b))); }
#define ACROSS(name, op) PRIMITIVE float name(lanes a) { \
    __m128 half = FOLD(op, a); \
    half = _mm_##op##_ps(half, _mm_movehl_ps(half, half)); \
    return _mm_cvtss_f32(_mm_##op##_ss(half, _mm_shuffle_ps(half, half, 1))); }
ARITHMETIC(max, )
ACROSS(f_total, add)
ACROSS(f_largest, max)
PRIMITIVE lanes f_load(const void *p) { return X86(loadu_ps)((const float *)p); }
PRIMITIVE void f_store(void *p, lanes a) { X86(storeu_ps)((float *)p, a); }
PRIMITIVE lanes f_splat(float x) { return X86(set1_ps)(x); }
/* One of four floats in every lane. The four calls share one load, and loads are what limits the gathers. */
PRIMITIVE lanes f_splat_of_four(const float *p, int i) {
    lanes a = FOUR(p);
    return i == 0 ? X86(shuffle_ps)(a, a, 0x00) : i == 1 ? X86(shuffle_ps)(a, a, 0x55)
         : i == 2 ? X86(shuffle_ps)(a, a, 0xAA) : X86(shuffle_ps)(a, a, 0xFF);
}
PRIMITIVE lanes d_splat(double x) { return OF_DOUBLE(X86(set1_pd)(x)); }
PRIMITIVE lanes f_fma(lanes a, lanes b, lanes c) { return X86_FMA(ps, a, b, c); }
PRIMITIVE lanes d_fma(lanes a, lanes b, lanes c) {
    return OF_DOUBLE(X86_FMA(pd, AS_DOUBLE(a), AS_DOUBLE(b), AS_DOUBLE(c)));
}
PRIMITIVE lanes i32_add(lanes a, lanes b) { return OF_INT(X86(add_epi32)(AS_INT(a), AS_INT(b))); }
PRIMITIVE lanes i32_sub(lanes a, lanes b) { return OF_INT(X86(sub_epi32)(AS_INT(a), AS_INT(b))); }
PRIMITIVE lanes i64_add(lanes a, lanes b) { return OF_INT(X86(add_epi64)(AS_INT(a), AS_INT(b))); }
PRIMITIVE lanes i32_to_exponent(lanes a) { return OF_INT(X86(slli_epi32)(AS_INT(a), 23)); }
PRIMITIVE lanes i64_to_exponent(lanes a) { return OF_INT(X86(slli_epi64)(AS_INT(a), 52)); }
PRIMITIVE lanes i32_of_exponent(lanes a) { return OF_INT(X86(srai_epi32)(AS_INT(a), 23)); }
PRIMITIVE lanes i32_to_float(lanes a) { return X86(cvtepi32_ps)(AS_INT(a)); }

#else /* GCC and Clang lower these 16-byte vectors to NEON, VSX and the like. */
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
#define ARITHMETIC(name, symbol) \
    PRIMITIVE lanes f_##name(lanes a, lanes b) { return a symbol b; } \
    PRIMITIVE lanes d_##name(lanes a, lanes b) { return (lanes)((f64s)a symbol (f64s)b); }
PRIMITIVE lanes choose(i32s mask, lanes a, lanes b) { return (lanes)((mask & (i32s)a) | (~mask & (i32s)b)); }
PRIMITIVE lanes f_max(lanes a, lanes b) { return choose(a > b, a, b); }
PRIMITIVE lanes d_max(lanes a, lanes b) { return choose((i32s)((f64s)a > (f64s)b), a, b); }
PRIMITIVE float f_total(lanes a) { return (a[0] + a[2]) + (a[1] + a[3]); }
PRIMITIVE float f_largest(lanes a) {
    a = f_max(a, (lanes){a[2], a[3], a[0], a[1]});
    return a[0] > a[1] ? a[0] : a[1];
}
PRIMITIVE lanes f_load(const void *p) { lanes a; memcpy(&a, p, sizeof a); return a; }
PRIMITIVE void f_store(void *p, lanes a) { memcpy(p, &a, sizeof a); }
PRIMITIVE lanes f_splat(float x) { return (lanes){x, x, x, x}; }
PRIMITIVE lanes f_splat_of_four(const float *p, int i) { return f_splat(p[i]); }
PRIMITIVE lanes d_splat(double x) { return (lanes)(f64s){x, x}; }
PRIMITIVE lanes f_fma(lanes a, lanes b, lanes c) { return a * b + c; }
PRIMITIVE lanes d_fma(lanes a, lanes b, lanes c) { return (lanes)((f64s)a * (f64s)b + (f64s)c); }
PRIMITIVE lanes i32_add(lanes a, lanes b) { return (lanes)((u32s)a + (u32s)b); }
PRIMITIVE lanes i32_sub(lanes a, lanes b) { return (lanes)((u32s)a - (u32s)b); }
PRIMITIVE lanes i64_add(lanes a, lanes b) { return (lanes)((u64s)a + (u64s)b); }
PRIMITIVE lanes i32_to_exponent(lanes a) { return (lanes)((u32s)a << 23); }
PRIMITIVE lanes i64_to_exponent(lanes a) { return (lanes)((u64s)a << 52); }
PRIMITIVE lanes i32_of_exponent(lanes a) { return (lanes)((i32s)a >> 23); }
PRIMITIVE lanes i32_to_float(lanes a) { return __builtin_convertvector((i32s)a, lanes); }
#endif

ARITHMETIC(add, +)
ARITHMETIC(sub, -)
ARITHMETIC(mul, *)
ARITHMETIC(div, /)
#define FLOAT_LANES ((int)(sizeof(lanes) / sizeof(float)))
#define DOUBLE_LANES ((int)(sizeof(lanes) / sizeof(double)))

/* e^x for x in [-87, 88]. Adding 1.5 * 2^23 rounds x / ln 2 and leaves that integer in the low bits. */
PRIMITIVE lanes f_exp(lanes x) {
    lanes shifted = f_fma(x, f_splat(1.44269504f), f_splat(12582912.0f));
    lanes n = f_sub(shifted, f_splat(12582912.0f));
    lanes r = f_fma(n, f_splat(2.12194440e-4f), f_fma(n, f_splat(-0.693359375f), x));
    lanes series = f_fma(r, f_splat(1.0f / 720), f_splat(1.0f / 120));
    series = f_fma(series, r, f_splat(1.0f / 24));
    series = f_fma(series, r, f_splat(1.0f / 6));
    series = f_fma(series, r, f_splat(0.5f));
    series = f_fma(series, r, f_splat(1.0f));
    return i32_add(f_fma(series, r, f_splat(1.0f)), i32_to_exponent(shifted));
}

/* e^x for x in [-708, 709], by the same method. */
PRIMITIVE lanes d_exp(lanes x) {
    static const double factorials[] = {39916800, 3628800, 362880, 40320, 5040, 720, 120, 24, 6, 2, 1, 1};
    lanes shifted = d_fma(x, d_splat(1.4426950408889634), d_splat(6755399441055744.0));
    lanes n = d_sub(shifted, d_splat(6755399441055744.0));
    lanes r = d_fma(n, d_splat(2.1219444005469058e-4), d_fma(n, d_splat(-0.693359375), x));
    lanes series = d_splat(1.0 / 479001600);
    for (int i = 0; i < 12; i++) series = d_fma(series, r, d_splat(1.0 / factorials[i]));
    return i64_add(series, i64_to_exponent(shifted));
}

/* ln x for normal positive x = m * 2^e with m in [sqrt(1/2), sqrt(2)): ln m = 2 atanh((m - 1) / (m + 1)). */
PRIMITIVE lanes f_log(lanes x) {
    lanes e = i32_of_exponent(i32_sub(x, f_splat(0.70710678f)));
    lanes m = i32_sub(x, i32_to_exponent(e));
    lanes s = f_div(f_sub(m, f_splat(1.0f)), f_add(m, f_splat(1.0f))), square = f_mul(s, s);
    lanes series = f_fma(square, f_splat(2.0f / 7), f_splat(2.0f / 5));
    series = f_fma(f_fma(series, square, f_splat(2.0f / 3)), square, f_splat(2.0f));
    return f_fma(i32_to_float(e), f_splat(0.69314718f), f_mul(series, s));
}

/* ---- Platform */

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

/* Cache-line-aligned memory. Large blocks ask for huge pages, which spares the gathers most TLB misses. */
static inline void *aligned_new(size_t bytes) {
#ifdef _WIN32
    return _aligned_malloc(bytes + 1, 64);
#else
    const size_t huge = (size_t)1 << 21;
    void *block;
    if (posix_memalign(&block, bytes >= huge ? huge : 64, bytes + !bytes)) return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= huge) madvise(block, bytes, MADV_HUGEPAGE);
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
PRIMITIVE int lowest_bit(uint64_t word) { unsigned long i; _BitScanForward64(&i, word); return (int)i; }
#define prefetch(p) _mm_prefetch((const char *)(p), _MM_HINT_T0)
#else
#define lowest_bit __builtin_ctzll
#define prefetch __builtin_prefetch
#endif

/* Whether both the processor and the operating system support AVX2 and FMA. */
static inline int cpu_has_avx2(void) {
#if defined(_M_X64)
    int basic[4], extended[4];
    const int fma_xsave_avx = 1 << 12 | 1 << 27 | 1 << 28, bmi_avx2 = 1 << 3 | 1 << 5 | 1 << 8;
    __cpuid(basic, 1);
    if ((basic[2] & fma_xsave_avx) != fma_xsave_avx || (_xgetbv(0) & 6) != 6) return 0;
    __cpuidex(extended, 7, 0);
    return (extended[1] & bmi_avx2) == bmi_avx2;
#elif defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return 0;
#endif
}

#endif
