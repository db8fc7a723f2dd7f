// The second source file of device_function.c; not a program by itself.
#pragma omp declare target
int gcd(int a, int b) {
  while (b != 0) {
    const int remainder = a % b;
    a = b;
    b = remainder;
  }
  return a;
}
#pragma omp end declare target
