// Extra compiler flags: this program builds only when EXPONENT is defined.
// farm-flags: -DEXPONENT=3
// farm-expect: sum=3025
#include <cstdio>

#pragma omp declare target
template <int kExponent>
int Power(int base) {
  int result = 1;
  for (int i = 0; i < kExponent; ++i) result *= base;
  return result;
}
#pragma omp end declare target

int main() {
  int sum = 0;

#pragma omp target teams distribute reduction(+ : sum) map(tofrom : sum)
  for (int i = 1; i <= 10; ++i) sum += Power<EXPONENT>(i);

  std::printf("sum=%d\n", sum);
  return 0;
}
