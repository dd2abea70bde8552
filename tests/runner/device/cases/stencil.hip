#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int TAPS = 48;

__global__ void stencil(const double *in, double *out, int n, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double sums[TAPS];
#pragma unroll
  for (int t = 0; t < TAPS; ++t) sums[t] = in[i + t * n];
  for (int r = 0; r < rounds; ++r) {
#pragma unroll
    for (int t = 0; t < TAPS; ++t) sums[t] = sums[t] * in[i + (r + t) * n] + sums[(t + 1) % TAPS];
  }
#pragma unroll
  for (int t = 0; t < TAPS; ++t) out[i + t * n] = sums[t];
}

__global__ void __launch_bounds__(256) norm(const float *in, float *total) {
  __shared__ float partial[256];
  partial[threadIdx.x] = sqrtf(fabsf(in[threadIdx.x])) + std::exp(in[blockIdx.x]);
  __syncthreads();
  float sum = partial[255 - threadIdx.x];
  for (int offset = warpSize / 2; offset; offset /= 2) sum += __shfl_down(sum, offset);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

int main() {
  std::vector<double> host(1 << 20, 1.0);
  double *in, *out;
  hipMalloc(&in, host.size() * sizeof(double));
  hipMalloc((void **)&out, host.size() * sizeof(double));
  hipMemcpy(in, host.data(), host.size() * sizeof(double), hipMemcpyHostToDevice);
  hipLaunchKernelGGL(stencil, dim3(64), dim3(256), 0, 0, in, out, 1 << 14, 8);
  stencil<<<64, 256>>>(in, out, 1 << 14, 8);
  if (hipError_t error = hipDeviceSynchronize()) std::printf("%s\n", hipGetErrorString(error));
}
