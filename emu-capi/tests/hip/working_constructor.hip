// As a program it opens itself as a library. The library waits for a host function in a constructor.
#include "check.h"

#include <dlfcn.h>
#include <unistd.h>

static void work() {
  OK(hipLaunchHostFunc(nullptr, [](void*) { puts("worked"); }, nullptr));
  OK(hipDeviceSynchronize());
}

#if defined(__PIC__) && !defined(__PIE__)
static int constructed = (work(), 0);
#else
int main(int, char** paths) {
  alarm(20);
  CHECK(dlopen(paths[1], RTLD_NOW));
  work();
}
#endif
