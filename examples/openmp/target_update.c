// A program for some memory modes only: the host's copy stays stale until the
// update, which holds only where the device has a copy of its own.
// farm-needs: separate-memory
// farm-expect: before=1 after=2
#include <stdio.h>

int main(void) {
  int value = 1;
  int before = 0;

#pragma omp target data map(to : value)
  {
#pragma omp target map(tofrom : value)
    value = 2;

    before = value;
#pragma omp target update from(value)
  }

  printf("before=%d after=%d\n", before, value);
  return 0;
}
