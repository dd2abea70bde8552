// Bits, conversions and half precision.
#pragma once

SHIM_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
SHIM_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
SHIM_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
SHIM_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
SHIM_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
SHIM_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
SHIM_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
SHIM_DEVICE int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
SHIM_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
SHIM_DEVICE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
SHIM_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }

#define SHIM_BITS(name, From, To) SHIM_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
SHIM_BITS(__float_as_int, float, int)
SHIM_BITS(__float_as_uint, float, unsigned)
SHIM_BITS(__int_as_float, int, float)
SHIM_BITS(__uint_as_float, unsigned, float)
SHIM_BITS(__double_as_longlong, double, long long)
SHIM_BITS(__longlong_as_double, long long, double)
SHIM_DEVICE int __float2int_rn(float x) { return __builtin_rintf(x); }
SHIM_DEVICE int __float2int_rd(float x) { return __builtin_floorf(x); }
SHIM_DEVICE int __float2int_rz(float x) { return x; }
SHIM_DEVICE float __int2float_rn(int x) { return x; }

typedef _Float16 __half, half;
SHIM_BOTH float __half2float(__half x) { return x; }
SHIM_BOTH __half __float2half(float x) { return x; }
typedef _Float16 __half2 __attribute__((ext_vector_type(2)));
typedef __half2 half2;
SHIM_BOTH __half __float2half_rn(float x) { return x; }
SHIM_BOTH __half2 __floats2half2_rn(float x, float y) { return __half2{__half(x), __half(y)}; }
SHIM_BOTH __half2 __float2half2_rn(float x) { return __floats2half2_rn(x, x); }
SHIM_BOTH float2 __half22float2(__half2 x) { return {x.x, x.y}; }
// Templates, because older releases reject a device function of halves for NVPTX even when it is unused.
#define SHIM_HALF(width)                                                 \
  template <class T> SHIM_DEVICE T __hadd##width(T x, T y) { return x + y; } \
  template <class T> SHIM_DEVICE T __hsub##width(T x, T y) { return x - y; } \
  template <class T> SHIM_DEVICE T __hmul##width(T x, T y) { return x * y; } \
  template <class T> SHIM_DEVICE T __hfma##width(T x, T y, T z) { return x * y + z; }
SHIM_HALF()
SHIM_HALF(2)
