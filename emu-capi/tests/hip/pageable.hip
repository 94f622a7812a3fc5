// Needs HSA_XNACK=1. A kernel uses the host's own memory, and then some that the argument says how to spoil.
#include <sys/mman.h>

#include <string>

#include "check.h"

__global__ void add(const int* term, int* sum) { *sum += *term; }

void run(const int* term, int* sum) {
  add<<<1, 1>>>(term, sum);
  OK(hipDeviceSynchronize());
}

int main(int, char** arguments) {
  hipDeviceProp_t properties;
  OK(hipGetDeviceProperties(&properties, 0));
  static const int constant = 40;
  int on_stack = 2;
  int* mapped = static_cast<int*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  OK(hipMemPrefetchAsync(mapped, 4096, 0));
  run(&constant, &on_stack);
  run(&on_stack, mapped);
  printf("%s %d %d\n", properties.gcnArchName, properties.pageableMemoryAccess, *mapped);
  fflush(stdout);

  std::string spoil = arguments[1];
  if (spoil == "unmap") munmap(mapped, 4096);
  if (spoil == "protect") mprotect(mapped, 4096, PROT_READ);
  if (spoil == "free") {
    OK(hipMalloc(&mapped, sizeof(int)));
    OK(hipFree(mapped));
  }
  run(&constant, mapped);
}
