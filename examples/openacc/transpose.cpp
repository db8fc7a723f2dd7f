// Forbidden output: the program always exits with status 0, and fails if what
// it prints matches the pattern.
// farm-reject: mismatch at \d+
#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  constexpr int kSide = 32;
  constexpr int kCount = kSide * kSide;
  std::vector<int> matrix(kCount), transposed(kCount);
  std::iota(matrix.begin(), matrix.end(), 0);
  int* in = matrix.data();
  int* out = transposed.data();

#pragma acc parallel loop copyin(in[0 : kCount]) copyout(out[0 : kCount])
  for (int i = 0; i < kCount; ++i) out[i % kSide * kSide + i / kSide] = in[i];

  for (int i = 0; i < kCount; ++i) {
    const int expected = i % kSide * kSide + i / kSide;
    if (transposed[i] != expected) std::printf("mismatch at %d\n", i);
  }
  return 0;
}
