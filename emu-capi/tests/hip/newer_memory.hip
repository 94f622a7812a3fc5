// The memory calls that HIP 7 added. The toolchain's headers lack them, so their signatures are repeated here.
#include <dlfcn.h>

#include <cstring>

#include "check.h"

#define NEWER(name, ...) \
  const auto name = reinterpret_cast<hipError_t (*)(__VA_ARGS__)>(dlsym(RTLD_DEFAULT, #name))

struct CopyAttributes {
  int order;
  hipMemLocation source, destination;
  unsigned flags;
};

NEWER(hipMemsetD2D8, void*, size_t, unsigned char, size_t, size_t);
NEWER(hipMemsetD2D16, void*, size_t, unsigned short, size_t, size_t);
NEWER(hipMemsetD2D32Async, void*, size_t, unsigned, size_t, size_t, hipStream_t);
NEWER(hipMemcpyBatchAsync, void**, void**, size_t*, size_t, CopyAttributes*, size_t*, size_t, size_t*, hipStream_t);
NEWER(hipMemAdvise_v2, void*, size_t, hipMemoryAdvise, hipMemLocation);
NEWER(hipMemPrefetchAsync_v2, void*, size_t, hipMemLocation, unsigned, hipStream_t);
NEWER(hipMemGetHandleForAddressRange, int*, void*, size_t, int, unsigned long long);

const hipMemLocation host{hipMemLocationType(2), 0}, device{hipMemLocationTypeDevice, 0};

void row_fills() {
  char* rows = managed<char>(17);
  OK(hipMemsetD2D8(rows, 8, '.', 8, 2));
  OK(hipMemsetD2D16(rows, 8, 0x6261, 6, 2));
  OK(hipMemsetD2D32Async(rows + 8, 8, 0x34333231, 4, 1, nullptr));
  OK(hipDeviceSynchronize());
  CHECK(strcmp(rows, "ababab..1234ab..") == 0);
}

void batches() {
  int pageable = 4, *values = managed<int>(3);
  values[0] = 7;
  void *sources[] = {&pageable, values}, *destinations[] = {values + 1, values + 2};
  size_t sizes[] = {4, 4}, first = 0, failed;
  CopyAttributes read_at_once{2};
  OK(hipMemcpyBatchAsync(destinations, sources, sizes, 2, &read_at_once, &first, 1, &failed, nullptr));
  pageable = values[0] = 0;
  OK(hipDeviceSynchronize());
  CHECK(values[1] == 4 && values[2] == 7);
  sizes[1] = 16;
  GIVES(hipErrorInvalidValue, hipMemcpyBatchAsync(destinations, sources, sizes, 2, nullptr, nullptr, 0, &failed, nullptr));
  CHECK(failed == 1);
}

void locations() {
  int place, *value = managed<int>();
  OK(hipMemAdvise_v2(value, 4, hipMemAdviseSetPreferredLocation, host));
  OK(hipMemRangeGetAttribute(&place, 4, hipMemRangeAttributePreferredLocation, value, 4));
  CHECK(place == hipCpuDeviceId);
  OK(hipMemPrefetchAsync_v2(value, 4, device, 0, nullptr));
  OK(hipMemRangeGetAttribute(&place, 4, hipMemRangeAttributeLastPrefetchLocation, value, 4));
  CHECK(place == 0);
}

int* mapped(hipMemGenericAllocationHandle_t memory) {
  void* start;
  hipMemAccessDesc grant{device, hipMemAccessFlagsProtReadWrite};
  OK(hipMemAddressReserve(&start, 4096, 0, nullptr, 0));
  OK(hipMemMap(start, 4096, 0, memory, 0));
  OK(hipMemSetAccess(start, 4096, &grant, 1));
  return static_cast<int*>(start);
}

void range_handles() {
  int *allocated, descriptor;
  hipMemGenericAllocationHandle_t memory;
  hipMemAllocationProp on_host{hipMemAllocationTypePinned, hipMemHandleTypeNone, host};
  OK(hipMalloc(&allocated, 4096));
  OK(hipMemCreate(&memory, 4096, &on_host, 0));
  for (int* original : {allocated, mapped(memory)}) {
    *original = 4;
    OK(hipMemGetHandleForAddressRange(&descriptor, original, 4096, 1, 0));
    OK(hipMemImportFromShareableHandle(&memory, (void*)(intptr_t)descriptor, hipMemHandleTypePosixFileDescriptor));
    *mapped(memory) += 38;
    CHECK(*original == 42);
  }
}

void scratch_limits() {
  size_t most, current;
  OK(hipDeviceGetLimit(&most, hipLimit_t(0x1001)));
  GIVES(hipErrorInvalidValue, hipDeviceSetLimit(hipLimit_t(0x1002), most + 1));
  OK(hipDeviceSetLimit(hipLimit_t(0x1002), most / 2));
  OK(hipDeviceGetLimit(&current, hipLimit_t(0x1002)));
  CHECK(current == most / 2);
}

void linear_texture_widths() {
  NEWER(hipDeviceGetTexture1DLinearMaxWidth, size_t*, const hipChannelFormatDesc*, int);
  int bytes;
  size_t width;
  const hipChannelFormatDesc wide = hipCreateChannelDesc<float2>(), empty{};
  OK(hipDeviceGetAttribute(&bytes, hipDeviceAttributeMaxTexture1DLinear, 0));
  OK(hipDeviceGetTexture1DLinearMaxWidth(&width, &wide, 0));
  CHECK(width > 0 && width == bytes / sizeof(float2));
  GIVES(hipErrorInvalidValue, hipDeviceGetTexture1DLinearMaxWidth(&width, &empty, 0));
  GIVES(hipErrorInvalidDevice, hipDeviceGetTexture1DLinearMaxWidth(&width, &wide, 99));
}

int main() {
  linear_texture_widths();
  row_fills();
  batches();
  locations();
  range_handles();
  scratch_limits();
  void* start;
  GIVES(hipErrorInvalidValue, hipMemAddressReserve(&start, 0, 0, nullptr, 0));
}
