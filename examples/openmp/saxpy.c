// A program needs no markup: it passes when it exits with status 0.
enum { kCount = 1000 };

int main(void) {
  float x[kCount], y[kCount];
  for (int i = 0; i < kCount; ++i) {
    x[i] = i;
    y[i] = 1;
  }

#pragma omp target teams distribute parallel for map(to : x) map(tofrom : y)
  for (int i = 0; i < kCount; ++i) y[i] += 2 * x[i];

  // Small whole numbers are exact in a float.
  for (int i = 0; i < kCount; ++i) {
    if (y[i] != 2 * i + 1) return 1;
  }
  return 0;
}
