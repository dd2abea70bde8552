#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cassert>
#include <cmath>

__constant__ float weights[16];

__device__ __noinline__ double helper(double x) { return sqrt(x) + pow(x, 2) + log1p(x); }

__global__ void maths(const float *__restrict__ in, float *out, int n) {
  extern __shared__ float tile[];
  dim3 thread = threadIdx;
  assert(thread.x < n);
  tile[thread.x] = std::min(in[0], 1.f) * weights[n] + helper(in[1]) + __saturatef(coshf(in[2]));
  __syncthreads();
  out[0] = isnan(tile[0]) ? 0 : __fadd_rn(tile[1], tile[2]);
}

__global__ void bits(unsigned *x) { x[0] = __brev(x[1]) + __umulhi(x[2], x[3]) + __any(x[4]) + clock64(); }

__global__ void halves(__half2 *x) { x[0] = __hfma2(x[1], x[2], __floats2half2_rn(1, 2)); }

int main() {
  hipStream_t stream;
  hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
  maths<<<1, 64, 256, stream>>>(nullptr, nullptr, 64);
}
