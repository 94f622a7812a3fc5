// Ends with work in flight, in the way that the argument names.
#include <unistd.h>

#include <atomic>
#include <string>
#include <thread>

#include "check.h"

__global__ void increment(int* count) { atomicAdd(count, 1); }

int main(int, char** arguments) {
  alarm(120);  // Ends a deadlock.
  std::string way = arguments[1];
  int* count = managed<int>();
  if (way == "threads") {
    static std::atomic<int> launches;
    for (int thread = 0; thread < 4; thread++) {
      std::thread([=] {
        for (;; launches++) {
          increment<<<2, 64, 0, hipStreamPerThread>>>(count);
          (void)hipStreamSynchronize(hipStreamPerThread);
        }
      }).detach();
    }
    while (launches < 100) std::this_thread::yield();
    return 3;
  }
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  OK(hipLaunchHostFunc(stream, [](void*) { usleep(50'000); }, nullptr));
  increment<<<2, 64, 0, stream>>>(count);
  OK(hipLaunchHostFunc(stream, [](void* count) { printf("%d\n", *(int*)count); }, count));
  if (way == "host function") {
    OK(hipLaunchHostFunc(stream, [](void*) { exit(3); }, nullptr));
    pause();
  }
  return 3;
}
