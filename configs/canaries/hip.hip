// Proves that a kernel builds and runs on the device.
#include <hip/hip_runtime.h>
#include <stdio.h>

__global__ void Mark(int* device) { *device = 1; }

int main() {
  int device = 0;
  int* memory = NULL;
  hipError_t error = hipMalloc((void**)&memory, sizeof device);
  if (error == hipSuccess) {
    Mark<<<1, 1>>>(memory);
    error = hipGetLastError();
  }
  if (error == hipSuccess) {
    error = hipMemcpy(&device, memory, sizeof device, hipMemcpyDeviceToHost);
  }
  if (error != hipSuccess) {
    fprintf(stderr, "%s\n", hipGetErrorString(error));
    return 1;
  }
  printf("canary device=%d\n", device);
  return 0;
}
