#include <hip/hip_runtime_api.h>

#include <cstdio>

int main() {
  int count = 0;
  if (hipGetDeviceCount(&count) != hipSuccess) return 1;
  for (int device = 0; device < count; device++) {
    char name[256];
    if (hipDeviceGetName(name, sizeof name, device) != hipSuccess) return 1;
    puts(name);
  }
}
