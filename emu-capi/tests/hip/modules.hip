// Loads the code of module_code.hip from the file that its argument names.
#include "check.h"

int main(int, char** arguments) {
  hipModule_t module;
  hipFunction_t store, again;
  OK(hipModuleLoad(&module, arguments[1]));
  OK(hipModuleGetFunction(&store, module, "store"));
  OK(hipModuleGetFunction(&again, module, "store"));
  CHECK(store == again);
  GIVES(hipErrorNotFound, hipModuleGetFunction(&again, module, "absent"));

  hipDeviceptr_t bias, launches;
  size_t bytes;
  OK(hipModuleGetGlobal(&launches, nullptr, module, "launches"));
  OK(hipModuleGetGlobal(&bias, &bytes, module, "bias"));
  CHECK(bytes == sizeof(int));

  struct {
    int* out;
    int value;
  } packed{managed<int>(4), 1};
  void* pointers[] = {&packed.out, &packed.value};
  size_t size = sizeof packed;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  auto launch = [&](void** pointers, void** extra) {
    return hipModuleLaunchKernel(store, 1, 1, 1, 4, 1, 1, 0, nullptr, pointers, extra);
  };
  OK(launch(pointers, nullptr));
  OK(hipDeviceSynchronize());
  CHECK(packed.out[3] == 101);

  GIVES(hipErrorInvalidValue, launch(pointers, extra));
  GIVES(hipErrorInvalidValue, launch(nullptr, nullptr));
  OK(hipMemsetD32(bias, 200, 1));
  OK(launch(nullptr, extra));
  OK(hipDeviceSynchronize());
  CHECK(packed.out[3] == 201 && *(int*)launches == 7);

  OK(hipModuleUnload(module));
  GIVES(hipErrorInvalidHandle, launch(pointers, nullptr));
  GIVES(hipErrorNotFound, hipModuleUnload(module));
}
