// Needs a device of 64 MiB, and fewer file descriptors than it makes mappings. Every kind of memory counts.
#include <sys/resource.h>

#include "check.h"

int main() {
  const size_t page = 4096, quarter = 16 << 20;
  const rlimit few_files{64, 64};
  CHECK(setrlimit(RLIMIT_NOFILE, &few_files) == 0);

  void *plain, *pooled, *reserved, *more;
  hipMemAllocationProp exportable{
      hipMemAllocationTypePinned, hipMemHandleTypePosixFileDescriptor, {hipMemLocationTypeDevice, 0}};
  OK(hipMalloc(&plain, 2 * quarter));
  OK(hipMallocAsync(&pooled, quarter, nullptr));
  OK(hipMemAddressReserve(&reserved, 32ull << 30, 0, nullptr, 0));
  hipMemGenericAllocationHandle_t memory;
  for (size_t offset = 0; offset < quarter; offset += page) {
    OK(hipMemCreate(&memory, page, &exportable, 0));
    OK(hipMemMap(static_cast<char*>(reserved) + offset, page, 0, memory, 0));
    OK(hipMemRelease(memory));
  }
  GIVES(hipErrorOutOfMemory, hipMalloc(&more, 1));
  GIVES(hipErrorOutOfMemory, hipMallocAsync(&more, 1, nullptr));
  GIVES(hipErrorOutOfMemory, hipMemCreate(&memory, page, &exportable, 0));
  OK(hipMemUnmap(reserved, quarter));
  OK(hipMalloc(&more, quarter));
}
