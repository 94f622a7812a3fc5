// The calls that tools and compilers make, and those that need another API's objects.
#include "check.h"

#include <hip/hip_deprecated.h>
#include <hip/amd_detail/hip_prof_str.h>

#include <string>

extern "C" {
const char* hipGetCmdName(unsigned);
void hipRegisterTracerCallback(int (*)(int, unsigned, void*));
const char* amd_dbgapi_get_build_name();
const char* amd_dbgapi_get_git_hash();
size_t amd_dbgapi_get_build_id();
}

template <class Function> Function* entry_point(const char* name) {
  void* function;
  OK(hipGetProcAddress(name, &function, 600, 0, nullptr));
  return (Function*)function;
}

int main() {
  for (unsigned id = 0; id <= HIP_API_ID_LAST; id++) CHECK(hipApiName(id) == std::string(hip_api_name(id)));
  CHECK(hipApiName(~0u) == std::string("unknown"));
  // The numbers are OpenCL's.
  CHECK(hipGetCmdName(0x11f0) == std::string("KernelExecution") && hipGetCmdName(0x120d) == std::string("SvmUnmap"));
  CHECK(hipGetCmdName(1) == std::string("Unknown command kind"));
  CHECK(std::string(amd_dbgapi_get_build_name()).find("hipemu") == 0);
  CHECK(amd_dbgapi_get_git_hash() == std::string(HIP_VERSION_GITHASH) && amd_dbgapi_get_build_id() == 0);
  CHECK(entry_point<float(unsigned short)>("__gnu_h2f_ieee")(0xc100) == -2.5f);
  CHECK(entry_point<unsigned short(float)>("__gnu_f2h_ieee")(2049.0f) == 0x6800);
  hipRegisterTracerCallback([](int, unsigned, void*) { return 0; });

  hipExternalMemory_t memory;
  hipExternalMemoryHandleDesc description{.type = hipExternalMemoryHandleTypeOpaqueFd, .size = 4};
  for (int time = 0; time < 2; time++) GIVES(hipErrorNotSupported, hipImportExternalMemory(&memory, &description));
  GIVES(hipErrorInvalidValue, hipDestroyExternalSemaphore(nullptr));
}
