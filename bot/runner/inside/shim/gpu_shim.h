// Enough of CUDA and HIP to compile ordinary kernels to assembly when the SDK is absent.
// Host functions do nothing: nothing compiled with this header is ever linked or run.
#pragma once
#pragma clang system_header

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define SHIM_DEVICE static __device__ __forceinline__
#define SHIM_BOTH __host__ __device__ __forceinline__

#ifdef __HIP__
#define __HIP_PLATFORM_AMD__ 1
#define SHIM_BOUNDS(threads, waves, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) SHIM_BOUNDS(__VA_ARGS__, 1, 1)
#else
#define __CUDACC__ 1
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#endif

#include <stddef.h>

// These come before the C library's declarations, so that `using ::sqrt` in <cmath> takes them along.
#include "shim_math.h"
extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(size_t);
__device__ void free(void *);
}
SHIM_DEVICE void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
SHIM_DEVICE void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
SHIM_DEVICE void __assert_fail(const char *, const char *, unsigned, const char *) { __builtin_trap(); }

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if __clang_major__ < 15 // later it is a keyword
#include <memory>        // which uses the word itself
#define __noinline__ __attribute__((noinline))
#endif

#define SHIM_VECTORS(name, T)                                                     \
  struct name##1 { T x; };                                                        \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                  \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  SHIM_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                   \
  SHIM_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }           \
  SHIM_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
SHIM_VECTORS(char, signed char)
SHIM_VECTORS(uchar, unsigned char)
SHIM_VECTORS(short, short)
SHIM_VECTORS(ushort, unsigned short)
SHIM_VECTORS(int, int)
SHIM_VECTORS(uint, unsigned)
SHIM_VECTORS(long, long)
SHIM_VECTORS(ulong, unsigned long)
SHIM_VECTORS(longlong, long long)
SHIM_VECTORS(ulonglong, unsigned long long)
SHIM_VECTORS(float, float)
SHIM_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};

#include "shim_device.h"
#include "shim_scalars.h"
#include "shim_host.h"
