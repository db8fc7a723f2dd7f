// The control of lastprivate_scalar.c. Its one change is an explicit map.
// farm-expect: last=99
#include <stdio.h>

int main(void) {
  int last = -1;

#pragma omp target teams distribute parallel for lastprivate(last) map(last)
  for (int i = 0; i < 100; ++i) last = i;

  printf("last=%d\n", last);
  return 0;
}
