// The control of scan_start.c. Its one change is that the sum starts at zero.
// farm-expect: first=0 last=4950
#include <stdio.h>

int main(void) {
  int prefix[100];
  int sum = 0;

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
