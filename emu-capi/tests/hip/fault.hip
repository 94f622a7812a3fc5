// One thread writes through a malloc pointer. With an argument, the program ends without waiting for it.
#include "check.h"

namespace demo {
template <class T> __global__ void stray(T* host) {
  if (blockIdx.x == 2 && threadIdx.x == 5) *host = 1;
}
}  // namespace demo

int main(int count, char**) {
  int* host = (int*)malloc(sizeof(int));
  printf("%p\n", host);
  fflush(stdout);
  demo::stray<<<4, 64>>>(host);
  if (count == 1) {
    (void)hipDeviceSynchronize();
    puts("survived");
    fflush(stdout);
  }
}
