// Has the CUDA driver compile a PTX file, and launches its kernel:
//
//   a.out [-O0..4] [--kernel=NAME] [--grid=N] [--block=N] [--words=N] FILE.ptx
//
// Each parameter points to N zeroed 32-bit words, and the first's are printed.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALL(name, types, ...)                                   \
  do {                                                           \
    int code = ((int(*) types)dlsym(driver, name))(__VA_ARGS__); \
    if (code != 0) {                                             \
      fprintf(stderr, "%s: CUDA error %d\n", name, code);        \
      return 1;                                                  \
    }                                                            \
  } while (0)

typedef unsigned long long Address;
static char ptx[16 << 20];

int main(int argc, char** argv) {
  unsigned level = 4, grid = 1, block = 1, words = 1;
  char kernel[256] = "";
  for (int i = 1; i < argc; ++i) {
    sscanf(argv[i], "-O%u", &level);
    sscanf(argv[i], "--kernel=%255s", kernel);
    sscanf(argv[i], "--grid=%u", &grid);
    sscanf(argv[i], "--block=%u", &block);
    sscanf(argv[i], "--words=%u", &words);
    FILE* file = argv[i][0] == '-' ? NULL : fopen(argv[i], "r");
    if (file != NULL && fread(ptx, 1, sizeof ptx - 1, file) == 0) return 2;
  }
  for (char* at = strstr(ptx, "//"); at != NULL; at = strstr(at, "//")) {
    memset(at, ' ', strcspn(at, "\n"));
  }
  const char* first = strstr(ptx, ".entry");
  if (first == NULL) return 2;
  if (kernel[0] == '\0' && strstr(first + 1, ".entry")) strcpy(kernel, "main");
  if (kernel[0] == '\0') sscanf(first, ".entry %255[^( \t\r\n]", kernel);

  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == NULL) {
    fprintf(stderr, "error while loading shared libraries: %s\n", dlerror());
    return 2;
  }
  void *context, *module, *function, *parameters[64];
  int optimization_level = 7;
  void* value = (void*)(size_t)level;
  CALL("cuInit", (unsigned), 0);
  CALL("cuDevicePrimaryCtxRetain", (void**, int), &context, 0);
  CALL("cuCtxSetCurrent", (void*), context);
  CALL("cuModuleLoadDataEx", (void**, void*, unsigned, int*, void**), &module,
       ptx, 1, &optimization_level, &value);
  CALL("cuModuleGetFunction", (void**, void*, char*), &function, module,
       kernel);

  // The driver takes as many parameters as the kernel has.
  const size_t bytes = words * sizeof(int);
  int* result = calloc(1, bytes);
  Address buffers[64];
  for (int i = 0; i < 64; ++i) {
    CALL("cuMemAlloc_v2", (Address*, size_t), &buffers[i], bytes);
    CALL("cuMemcpyHtoD_v2", (Address, void*, size_t), buffers[i], result,
         bytes);
    parameters[i] = &buffers[i];
  }
  CALL("cuLaunchKernel",
       (void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
        unsigned, void*, void**, void**),
       function, grid, 1, 1, block, 1, 1, 0, NULL, parameters, NULL);
  CALL("cuCtxSynchronize", (void), );
  CALL("cuMemcpyDtoH_v2", (void*, Address, size_t), result, buffers[0], bytes);
  printf("result=");
  for (unsigned i = 0; i < words; ++i) printf(" %d", result[i]);
  printf("\n");
  return 0;
}
