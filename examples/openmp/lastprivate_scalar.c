// A wrong answer from clang 19; GCC is right. On a combined target construct,
// lastprivate implies map(tofrom), so the last value must reach the host.
// farm-title: A lastprivate scalar is not copied back from the device
// farm-spec: OpenMP 5.2 §5.8.1 and §17.2
// farm-control: lastprivate_scalar_mapped.c
// farm-expect: last=99
#include <stdio.h>

int main(void) {
  int last = -1;

#pragma omp target teams distribute parallel for lastprivate(last)
  for (int i = 0; i < 100; ++i) last = i;

  printf("last=%d\n", last);
  return 0;
}
