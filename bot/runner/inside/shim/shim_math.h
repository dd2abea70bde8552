// Device maths. What is one instruction is exact; the rest uses the hardware's single-precision
// approximations, where the SDK would inline a longer routine.
#pragma once

#ifdef __HIP__
#define SHIM_SIN __builtin_amdgcn_sinf
#define SHIM_COS __builtin_amdgcn_cosf
#define SHIM_EXP2 __builtin_exp2f
#define SHIM_LOG2 __builtin_log2f
#else
#define SHIM_SIN __nvvm_sin_approx_f
#define SHIM_COS __nvvm_cos_approx_f
#define SHIM_EXP2 __nvvm_ex2_approx_f
#define SHIM_LOG2 __nvvm_lg2_approx_f
#endif

#define SHIM_UNARY(name, single, twice)                \
  SHIM_DEVICE float name##f(float x) { return single; } \
  SHIM_DEVICE float name(float x) { return single; }    \
  SHIM_DEVICE double name(double x) { return twice; }
#define SHIM_BINARY(name, single, twice)                         \
  SHIM_DEVICE float name##f(float x, float y) { return single; } \
  SHIM_DEVICE float name(float x, float y) { return single; }    \
  SHIM_DEVICE double name(double x, double y) { return twice; }
#define SHIM_EXACT(name) SHIM_UNARY(name, __builtin_##name##f(x), __builtin_##name(x))
#define SHIM_EXACT2(name) SHIM_BINARY(name, __builtin_##name##f(x, y), __builtin_##name(x, y))
#define SHIM_ROUGH(name, value) SHIM_UNARY(name, value, value)

SHIM_EXACT(sqrt) SHIM_EXACT(fabs) SHIM_EXACT(floor) SHIM_EXACT(ceil) SHIM_EXACT(trunc)
SHIM_EXACT(rint) SHIM_EXACT(round)
SHIM_EXACT2(fmin) SHIM_EXACT2(fmax) SHIM_EXACT2(copysign)
SHIM_UNARY(rsqrt, 1 / __builtin_sqrtf(x), 1 / __builtin_sqrt(x))
SHIM_BINARY(fmod, x - y * __builtin_truncf(x / y), x - y * __builtin_trunc(x / y))
SHIM_BINARY(hypot, __builtin_sqrtf(x * x + y * y), __builtin_sqrt(x * x + y * y))
SHIM_ROUGH(sin, SHIM_SIN(x))
SHIM_ROUGH(cos, SHIM_COS(x))
SHIM_ROUGH(tan, SHIM_SIN(x) / SHIM_COS(x))
SHIM_ROUGH(exp2, SHIM_EXP2(x))
SHIM_ROUGH(exp, SHIM_EXP2(x * 1.442695f))
SHIM_ROUGH(log2, SHIM_LOG2(x))
SHIM_ROUGH(log, SHIM_LOG2(x) * 0.6931472f)
SHIM_ROUGH(log10, SHIM_LOG2(x) * 0.30103f)
SHIM_ROUGH(exp10, SHIM_EXP2(x * 3.321928f))
SHIM_ROUGH(expm1, exp(x) - 1)
SHIM_ROUGH(log1p, log(1 + x))
SHIM_ROUGH(cbrt, SHIM_EXP2(SHIM_LOG2(x) / 3))
SHIM_ROUGH(sinh, (exp(x) - exp(-x)) / 2)
SHIM_ROUGH(cosh, (exp(x) + exp(-x)) / 2)
SHIM_ROUGH(tanh, 1 - 2 / (SHIM_EXP2(x * 2.88539f) + 1))
SHIM_ROUGH(erf, 1 - 2 / (SHIM_EXP2(x * 3.47f) + 1))
SHIM_ROUGH(erfc, 1 - erf(x))
SHIM_ROUGH(atan, x / (1 + 0.28f * x * x))
SHIM_ROUGH(asin, x + x * x * x / 6)
SHIM_ROUGH(acos, 1.5707964f - x - x * x * x / 6)
SHIM_BINARY(atan2, atan(x / y), atan(x / y))
SHIM_BINARY(pow, SHIM_EXP2(y * SHIM_LOG2(x)), SHIM_EXP2(y * SHIM_LOG2(x)))

SHIM_DEVICE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
SHIM_DEVICE float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
SHIM_DEVICE double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
SHIM_DEVICE void sincosf(float x, float *sine, float *cosine) { *sine = sin(x), *cosine = cos(x); }
SHIM_DEVICE void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
SHIM_DEVICE float __sinf(float x) { return sin(x); }
SHIM_DEVICE float __cosf(float x) { return cos(x); }
SHIM_DEVICE float __expf(float x) { return exp(x); }
SHIM_DEVICE float __logf(float x) { return log(x); }
SHIM_DEVICE float __powf(float x, float y) { return pow(x, y); }
SHIM_DEVICE float __fdividef(float x, float y) { return x / y; }
SHIM_DEVICE float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
SHIM_DEVICE void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
SHIM_DEVICE float __log2f(float x) { return log2(x); }
SHIM_DEVICE float __fadd_rn(float x, float y) { return x + y; }
SHIM_DEVICE float __fsub_rn(float x, float y) { return x - y; }
SHIM_DEVICE float __fmul_rn(float x, float y) { return x * y; }
SHIM_DEVICE float __fdiv_rn(float x, float y) { return x / y; }
SHIM_DEVICE float __frcp_rn(float x) { return 1 / x; }
SHIM_DEVICE float __fsqrt_rn(float x) { return sqrt(x); }
SHIM_DEVICE float __saturatef(float x) { return fmin(fmax(x, 0.f), 1.f); }
SHIM_DEVICE float ldexpf(float x, int power) { return x * SHIM_EXP2(power); }
SHIM_DEVICE long lroundf(float x) { return round(x); }
SHIM_DEVICE long lround(double x) { return round(x); }
SHIM_DEVICE int abs(int x) { return x < 0 ? -x : x; }
SHIM_DEVICE long labs(long x) { return x < 0 ? -x : x; }
SHIM_DEVICE long long llabs(long long x) { return x < 0 ? -x : x; }
template <class A, class B> SHIM_BOTH auto min(A a, B b) -> decltype(a + b) { return b < a ? b : a; }
template <class A, class B> SHIM_BOTH auto max(A a, B b) -> decltype(a + b) { return a < b ? b : a; }
