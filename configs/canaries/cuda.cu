// Proves that a kernel builds and runs on the device.
#include <stdio.h>

__global__ void Mark(int* device) { *device = 1; }

int main() {
  int device = 0;
  int* memory = NULL;
  cudaError_t error = cudaMalloc((void**)&memory, sizeof device);
  if (error == cudaSuccess) {
    Mark<<<1, 1>>>(memory);
    error = cudaGetLastError();
  }
  if (error == cudaSuccess) {
    error = cudaMemcpy(&device, memory, sizeof device, cudaMemcpyDeviceToHost);
  }
  if (error != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }
  printf("canary device=%d\n", device);
  return 0;
}
