// Thread indices, barriers, shuffles and atomics.
#pragma once

#ifdef __HIP__
#define SHIM_AXIS(axis, read)                                   \
  __declspec(property(get = get_##axis)) unsigned axis;         \
  SHIM_DEVICE unsigned get_##axis() { return read(axis); }
#define SHIM_INDEX(name, read)                              \
  struct shim_##name {                                      \
    SHIM_AXIS(x, read) SHIM_AXIS(y, read) SHIM_AXIS(z, read) \
    __device__ operator dim3() const { return {x, y, z}; }  \
    __device__ operator uint3() const { return {x, y, z}; } \
  };                                                        \
  extern const __device__ __attribute__((weak)) shim_##name name;
#define SHIM_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define SHIM_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define SHIM_BLOCK_SIZE(axis) __builtin_amdgcn_workgroup_size_##axis()
#define SHIM_GRID_SIZE(axis) __builtin_amdgcn_grid_size_##axis() / SHIM_BLOCK_SIZE(axis)
SHIM_INDEX(threadIdx, SHIM_THREAD)
SHIM_INDEX(blockIdx, SHIM_BLOCK)
SHIM_INDEX(blockDim, SHIM_BLOCK_SIZE)
SHIM_INDEX(gridDim, SHIM_GRID_SIZE)
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#ifdef __GFX9__
static constexpr int warpSize = 64;
#else
static constexpr int warpSize = 32;
#endif

SHIM_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
SHIM_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
SHIM_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
SHIM_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }
SHIM_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
SHIM_DEVICE void __syncwarp(unsigned long long = -1) { __builtin_amdgcn_wave_barrier(); }
SHIM_DEVICE int shim_lane() { return __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0)); }
SHIM_DEVICE int shim_read_lane(int word, int lane) { return __builtin_amdgcn_ds_bpermute(lane << 2, word); }
SHIM_DEVICE unsigned long long __ballot(int vote) { return __builtin_amdgcn_uicmp(vote, 0, 33); }
#else
#include <__clang_cuda_builtin_vars.h>

#define SHIM_INDEX(name)                                                             \
  __device__ inline __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; } \
  __device__ inline __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }
SHIM_INDEX(threadIdx) SHIM_INDEX(blockIdx) SHIM_INDEX(blockDim) SHIM_INDEX(gridDim)

SHIM_DEVICE void __threadfence() { __nvvm_membar_gl(); }
SHIM_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
SHIM_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }
SHIM_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
SHIM_DEVICE void __syncwarp(unsigned mask = -1) { __nvvm_bar_warp_sync(mask); }
SHIM_DEVICE int shim_lane() { return __nvvm_read_ptx_sreg_laneid(); }
SHIM_DEVICE int shim_read_lane(int word, int lane) { return __nvvm_shfl_sync_idx_i32(-1, word, lane, 31); }
SHIM_DEVICE unsigned __ballot(int vote) { return __nvvm_vote_ballot_sync(-1, vote); }
#endif

SHIM_DEVICE auto __ballot_sync(unsigned long long, int vote) -> decltype(__ballot(0)) { return __ballot(vote); }
SHIM_DEVICE auto __activemask() -> decltype(__ballot(0)) { return __ballot(1); }
SHIM_DEVICE int __any(int vote) { return __ballot(vote) != 0; }
SHIM_DEVICE int __all(int vote) { return __ballot(!vote) == 0; }
SHIM_DEVICE int __any_sync(unsigned long long, int vote) { return __any(vote); }
SHIM_DEVICE int __all_sync(unsigned long long, int vote) { return __all(vote); }

#define SHIM_SHUFFLE(name, lane)                                                                  \
  template <class T> SHIM_DEVICE T name(T value, int offset, int = warpSize) {                    \
    int words[(sizeof(T) + 3) / 4] = {};                                                          \
    __builtin_memcpy(words, &value, sizeof(T));                                                   \
    for (int &word : words) word = shim_read_lane(word, lane);                                    \
    __builtin_memcpy(&value, words, sizeof(T));                                                   \
    return value;                                                                                 \
  }                                                                                               \
  template <class T> SHIM_DEVICE T name##_sync(unsigned long long, T value, int offset, int = 0) { \
    return name(value, offset);                                                                   \
  }
SHIM_SHUFFLE(__shfl, offset)
SHIM_SHUFFLE(__shfl_up, shim_lane() - offset)
SHIM_SHUFFLE(__shfl_down, shim_lane() + offset)
SHIM_SHUFFLE(__shfl_xor, shim_lane() ^ offset)

#define SHIM_ATOMIC(name, builtin) \
  template <class T, class V> SHIM_DEVICE T name(T *at, V value) { return builtin(at, T(value), __ATOMIC_RELAXED); }
SHIM_ATOMIC(atomicAdd, __atomic_fetch_add)
SHIM_ATOMIC(unsafeAtomicAdd, __atomic_fetch_add)
SHIM_ATOMIC(atomicSub, __atomic_fetch_sub)
SHIM_ATOMIC(atomicMin, __atomic_fetch_min)
SHIM_ATOMIC(atomicMax, __atomic_fetch_max)
SHIM_ATOMIC(atomicAnd, __atomic_fetch_and)
SHIM_ATOMIC(atomicOr, __atomic_fetch_or)
SHIM_ATOMIC(atomicXor, __atomic_fetch_xor)
SHIM_ATOMIC(atomicExch, __atomic_exchange_n)
template <class T, class E, class V> SHIM_DEVICE T atomicCAS(T *at, E expected, V value) {
  T seen = expected;
  __atomic_compare_exchange_n(at, &seen, T(value), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return seen;
}

template <class T> SHIM_DEVICE T __ldg(const T *at) { return *at; }
