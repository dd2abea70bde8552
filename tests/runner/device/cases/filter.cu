#include <cuda_runtime.h>

#include <algorithm>
#include <iostream>

template <int TAPS> __global__ void filter(const float4 *in, float *out, int n, int rounds) {
  __shared__ float edge[128];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sums[TAPS] = {};
  edge[threadIdx.x] = expf(in[i].w);
  __syncthreads();
  for (int r = 0; r < rounds; ++r)
    for (int t = 0; t < TAPS; ++t) sums[t] += in[i + r * n + t].x * edge[(threadIdx.x + t) % 128];
  for (int t = 0; t < TAPS; ++t) atomicAdd(&out[min(i + t, n)], __shfl_xor_sync(~0u, sums[t], 1));
}

int main() {
  float4 *in;
  float *out, milliseconds;
  cudaEvent_t start, stop;
  cudaMallocManaged(&in, 1 << 24);
  cudaMalloc(&out, 1 << 20);
  cudaEventCreate(&start), cudaEventCreate(&stop), cudaEventRecord(start);
  filter<24><<<dim3(64), 128>>>(in, out, 1 << 13, 16);
  cudaEventRecord(stop), cudaEventElapsedTime(&milliseconds, start, stop);
  std::cout << std::max(milliseconds, 0.f) << " ms\n";
}
