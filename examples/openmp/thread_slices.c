// An environment variable for the run: it asks for three host threads, which
// share out the rows and offload them one at a time.
// farm-env: OMP_NUM_THREADS=3
// farm-expect: max_threads=3 sum=179700
#include <omp.h>
#include <stdio.h>

enum { kRows = 6, kColumns = 100 };

int main(void) {
  int total = 0;

#pragma omp parallel for reduction(+ : total)
  for (int row = 0; row < kRows; ++row) {
    int sum = 0;
#pragma omp target map(tofrom : sum)
    for (int i = 0; i < kColumns; ++i) sum += row * kColumns + i;
    total += sum;
  }

  printf("max_threads=%d sum=%d\n", omp_get_max_threads(), total);
  return 0;
}
