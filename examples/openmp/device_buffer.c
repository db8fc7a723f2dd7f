// An exit status that means "skipped": a device with no room for the buffer is
// not a defect of the compiler.
// farm-skip-exit: 77
#include <omp.h>
#include <stddef.h>

enum { kCount = 1 << 20, kSkip = 77 };

int main(void) {
  const int device = omp_get_default_device();
  int* buffer = omp_target_alloc(kCount * sizeof(int), device);
  if (buffer == NULL) return kSkip;

#pragma omp target teams distribute parallel for is_device_ptr(buffer)
  for (int i = 0; i < kCount; ++i) buffer[i] = i;

  int last = 0;
#pragma omp target is_device_ptr(buffer) map(from : last)
  last = buffer[kCount - 1];

  omp_target_free(buffer, device);
  return last == kCount - 1 ? 0 : 1;
}
