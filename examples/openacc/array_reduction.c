// A compiler crash in GCC 12. Since OpenACC 2.7 a reduction variable may be an
// array, which is reduced element by element.
// farm-title: A reduction over an array crashes the compiler
// farm-spec: OpenACC 2.7, "reduction clause" of the loop construct
// farm-control: array_reduction_scalar.c
// farm-expect: sum=4950
#include <stdio.h>

int main(void) {
  int sum[1] = {0};

#pragma acc parallel loop reduction(+ : sum) copy(sum)
  for (int i = 0; i < 100; ++i) sum[0] += i;

  printf("sum=%d\n", sum[0]);
  return 0;
}
