// What the cases share. Each is compiled twice, with BUG true and false.
#pragma once
#include <unistd.h>

#include <functional>
#include <map>
#include <string>

#include "../../../include/hipemu.h"
#include "../hip/check.h"

#include <hip/hip_cooperative_groups.h>

struct Finally {
  std::function<void()> action;
  explicit Finally(std::function<void()> action) : action(action) {}
  ~Finally() { action(); }
};

// They are macros so that reports name the case's own line.
#define own_index() int(blockIdx.x * blockDim.x + threadIdx.x)
#define DEVICE(type, name, count) \
  type* name; \
  OK(hipMalloc(&name, (count) * sizeof(type))); \
  Finally free_##name([=] { OK(hipFree(name)); })
#define ZEROED(type, name, count) \
  DEVICE(type, name, count); \
  OK(hipMemset(name, 0, (count) * sizeof(type))); \
  OK(hipDeviceSynchronize())
#define STREAM(name) \
  hipStream_t name; \
  OK(hipStreamCreateWithFlags(&name, hipStreamNonBlocking)); \
  Finally destroy_##name([=] { OK(hipStreamDestroy(name)); })

inline void follow(hipStream_t stream, hipStream_t leader) {
  hipEvent_t event;
  OK(hipEventCreate(&event));
  OK(hipEventRecord(event, leader));
  OK(hipStreamWaitEvent(stream, event));
  OK(hipEventDestroy(event));
}

inline std::map<std::string, void (*)()> cases;

int main(int, char** arguments) {
  cases.at(arguments[1])();
  OK(hipDeviceSynchronize());
}
