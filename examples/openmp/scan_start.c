// A wrong answer from clang 19; GCC is right. A scan starts from the value that
// its variable had before the loop, so every prefix sum includes the 1000.
// farm-title: A scan drops the original value of its variable
// farm-spec: OpenMP 5.2 §5.6
// farm-control: scan_start_zero.c
// farm-expect: first=1000 last=5950
#include <stdio.h>

int main(void) {
  int prefix[100];
  int sum = 1000;

#pragma omp target map(from : prefix) map(tofrom : sum)
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < 100; ++i) {
    sum += i;
#pragma omp scan inclusive(sum)
    prefix[i] = sum;
  }

  printf("first=%d last=%d\n", prefix[0], prefix[99]);
  return 0;
}
