// Checks the calls that are left to libhiprtc, which the toolchain lacks. With LIBRARY defined, this stands for it.
#include <dlfcn.h>

#include <string>

const int SPIRV = 103, BITCODE = 100;

#ifdef LIBRARY
extern "C" {
// Like AMD's compiler, it opens the runtime by name to ask about the device.
int hiprtcCompileProgram(void*, int, int* devices) {
  void* runtime = dlopen("libamdhip64.so", RTLD_LAZY);
  return runtime ? ((int (*)(int*))dlsym(runtime, "hipGetDeviceCount"))(devices) : 6;
}

// Linking joins the inputs.
int hiprtcLinkCreate(unsigned, int*, void**, std::string** state) { return *state = new std::string, 0; }
int hiprtcLinkAddData(std::string* state, int kind, char* image, size_t size, char*, unsigned options, int*, void**) {
  return state->append(image, size), kind != SPIRV || options;
}
int hiprtcLinkAddFile(std::string* state, int, char* path) { return *state += path, *path != '/'; }
int hiprtcLinkComplete(std::string* state, char** code, size_t* size) { return *code = state->data(), *size = state->size(), 0; }
int hiprtcLinkDestroy(std::string* state) { return delete state, 0; }
}
#else
#include "check.h"

#include <hip/hiprtc.h>

#define LATE extern "C" __attribute__((weak)) hipError_t
LATE create(unsigned, int*, void**, void**) asm("hipLinkCreate");
LATE add_data(void*, int, const void*, size_t, const char*, unsigned, int*, void**) asm("hipLinkAddData");
LATE add_file(void*, int, const char*, unsigned, int*, void**) asm("hipLinkAddFile");
LATE complete(void*, char**, size_t*) asm("hipLinkComplete");
LATE destroy(void*) asm("hipLinkDestroy");

int main() {
  int devices;
  if (auto status = hiprtcCompileProgram(nullptr, 0, (const char**)&devices)) return puts(hiprtcGetErrorString(status)), 0;
  CHECK(devices == 2);

  void *link, *value = nullptr;
  char* code;
  size_t size;
  int nvidias_option = 0;
  GIVES(hipErrorInvalidValue, create(1, &nvidias_option, &value, &link));
  OK(create(0, nullptr, nullptr, &link));
  OK(add_data(link, SPIRV, "one", 3, "name", 0, nullptr, nullptr));
  OK(add_file(link, SPIRV, "/two", 0, nullptr, nullptr));
  OK(complete(link, &code, &size));
  CHECK(std::string(code, size) == "one/two");
  GIVES(hipErrorInvalidValue, add_data(link, BITCODE, "one", 3, "name", 0, nullptr, nullptr));
  GIVES(hipErrorInvalidImage, add_data(link, SPIRV, nullptr, 0, "name", 0, nullptr, nullptr));
  GIVES(hipErrorInvalidConfiguration, add_file(link, SPIRV, "refused", 0, nullptr, nullptr));
  OK(destroy(link));
  GIVES(hipErrorInvalidValue, destroy(link));
  GIVES(hipErrorInvalidHandle, add_data(link, SPIRV, "one", 3, "name", 0, nullptr, nullptr));
}
#endif
