// The control of array_reduction.c. Its one change is that sum is a scalar.
// farm-expect: sum=4950
#include <stdio.h>

int main(void) {
  int sum = 0;

#pragma acc parallel loop reduction(+ : sum) copy(sum)
  for (int i = 0; i < 100; ++i) sum += i;

  printf("sum=%d\n", sum);
  return 0;
}
