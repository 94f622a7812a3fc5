// The library under test. It keeps a table of squares in device memory.
#include <hip/hip_runtime.h>

__global__ void fill(unsigned *table, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) table[i] = i * i;
}

// Returns null on failure. The table is filled on the null stream, without waiting.
extern "C" unsigned *squares_create(unsigned count) {
  unsigned *table;
  if (hipMalloc(&table, count * sizeof(unsigned)) != hipSuccess) return nullptr;
  fill<<<(count + 255) / 256, 256>>>(table, count);
  return hipGetLastError() == hipSuccess ? table : nullptr;
}

extern "C" bool squares_destroy(unsigned *table) { return hipFree(table) == hipSuccess; }
