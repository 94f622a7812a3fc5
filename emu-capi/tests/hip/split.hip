// Registers constructed_code.hip as a split build does: its second unit, in archives that a reference names.
#include "check.h"

extern "C" void** __hipRegisterFatBinary(const void*);
extern "C" void __hipRegisterFunction(void**, const void*, const char*, const char*, int, void*, void*, void*, void*, int*);

// In MessagePack: {"kernel_name": "bin/app", "kpack_search_paths": [".kpack/app_@GFXARCH@.kpack"]}
const char reference[] = "\x82\xab" "kernel_name" "\xa7" "bin/app" "\xb2" "kpack_search_paths" "\x91\xba" ".kpack/app_@GFXARCH@.kpack";

const struct {
  char magic[4];
  int version;
  const char* reference;
  long unit;
} wrapper = {{'H', 'I', 'P', 'K'}, 1, reference, 1};

int main() {
  static char kernel;
  __hipRegisterFunction(__hipRegisterFatBinary(&wrapper), &kernel, "next_seed", "next_seed", -1, {}, {}, {}, {}, {});
  int* out = managed<int>();
  void* arguments[] = {&out};
  auto status = hipLaunchKernel(&kernel, 1, 1, arguments, 0, nullptr);
  OK(hipDeviceSynchronize());
  printf("%s %d\n", hipGetErrorName(status), *out);
}
