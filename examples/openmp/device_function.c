// A second source file: the target region calls a function defined there.
// farm-sources: device_function_gcd.c
// farm-expect: coprime=40
#include <stdio.h>

#pragma omp declare target
int gcd(int a, int b);
#pragma omp end declare target

int main(void) {
  int coprime = 0;

#pragma omp target teams distribute reduction(+ : coprime) map(tofrom : coprime)
  for (int i = 1; i <= 100; ++i) coprime += gcd(i, 100) == 1;

  printf("coprime=%d\n", coprime);
  return 0;
}
