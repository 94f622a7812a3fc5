// Device code with a constructor and a destructor, for a module, a library or a shared object.
#include <hip/hip_runtime.h>

__device__ int seed;
__managed__ int launches = 10;

__attribute__((constructor)) __device__ void construct() { seed += 40; }
__attribute__((destructor)) __device__ void destruct() { printf("last seed %d\n", seed); }

extern "C" __global__ void next_seed(int* out) { *out = ++seed + 100 * ++launches; }
extern "C" __global__ __launch_bounds__(64) void idle() {}

#ifdef SHARED_OBJECT
extern "C" void launch_next_seed(int* out) { next_seed<<<1, 1>>>(out); }
#endif
