// The headers of HIP 5.2 call this function, which the device libraries no longer hold.
#pragma once

#define __FENCE_IN(scope)                                                            \
  switch (order) {                                                                   \
  case __memory_order_relaxed: return;                                               \
  case __memory_order_acquire: return __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope); \
  case __memory_order_release: return __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope); \
  case __memory_order_acq_rel: return __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, scope); \
  default: return __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope);                   \
  }

extern "C" __device__ inline __attribute__((always_inline)) void
__atomic_work_item_fence(__cl_mem_fence_flags, __memory_order order, __memory_scope scope) {
  switch (scope) {
  case __memory_scope_work_item: return;
  case __memory_scope_sub_group: __FENCE_IN("wavefront")
  case __memory_scope_work_group: __FENCE_IN("workgroup")
  case __memory_scope_device: __FENCE_IN("agent")
  default: __FENCE_IN("")
  }
}

#undef __FENCE_IN
