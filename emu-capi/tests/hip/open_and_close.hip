// Twice opens, uses and closes the shared object of constructed_code.hip, and then its module. It ends with work in flight.
#include "check.h"

#include <dlfcn.h>
#include <unistd.h>

int main(int, char** paths) {
  int* out = managed<int>();
  for (int round = 0; round < 2; round++) {
    void* object = dlopen(paths[1], RTLD_NOW);
    CHECK(object);
    auto launch = (void (*)(int*))dlsym(object, "launch_next_seed");
    for (int count = 0; count <= round; count++) launch(out);
    OK(hipGetLastError());
    CHECK(dlclose(object) == 0);
    CHECK(*out == 1141 + 101 * round);
  }
  hipModule_t module;
  OK(hipModuleLoad(&module, paths[2]));
  OK(hipModuleUnload(module));
  OK(hipLaunchHostFunc(nullptr, [](void*) { usleep(50'000), puts("finished"); }, nullptr));
}
