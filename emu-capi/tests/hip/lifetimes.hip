// Uses the runtime before main, after it, in a forked child and in the last moments of a thread.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "check.h"

__managed__ int survivor = 41;
__global__ void store(int* out, int value) { *out = value; }

void use_runtime(const char* when, bool has_code) {
  int *memory = managed<int>(), value = 0;
  OK(hipMemsetD32Async(memory, 7, 1, hipStreamPerThread));
  if (has_code) store<<<1, 1, 0, hipStreamPerThread>>>(memory, 8);
  OK(hipMemcpy(&value, memory, sizeof value, hipMemcpyDefault));
  CHECK(value == 7 + has_code);
  OK(hipFree(memory));

  hipStream_t stream;
  hipGraph_t graph;
  OK(hipStreamCreate(&stream));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipLaunchHostFunc(stream, [](void* when) { puts((const char*)when); }, (void*)when));
  OK(hipStreamDestroy(stream));
  GIVES(hipErrorInvalidDevice, hipSetDevice(-1));
  GIVES(hipErrorInvalidDevice, hipGetLastError());
  fflush(stdout);
}

struct UsesRuntimeAtEnd {
  const char* when;
  bool has_code;
  ~UsesRuntimeAtEnd() { use_runtime(when, has_code); }
};

#ifdef BEFORE_MAIN
int constructed = (use_runtime("static constructor", false), 0);
#endif
UsesRuntimeAtEnd at_exit{"static destructor", false};
struct ReadsManaged {
  ~ReadsManaged() { CHECK(survivor == 42); }
} reads_managed;

int main() {
  survivor++;
#ifndef BEFORE_MAIN
  using Tasks = std::filesystem::directory_iterator;
  CHECK(std::distance(Tasks("/proc/self/task"), Tasks()) == 1);
  if (fork() == 0) {
    use_runtime("child", true);
    _exit(0);
  }
  int status;
  CHECK(wait(&status) > 0 && status == 0);
#endif
  std::thread([] {
    // Made before the runtime's own thread-local state, so destroyed after it.
    thread_local UsesRuntimeAtEnd at_thread_exit{"thread_local destructor", true};
    use_runtime("thread", true);
    pthread_key_t key;
    pthread_key_create(&key, [](void*) { use_runtime("key destructor", true); });
    pthread_setspecific(key, &key);
  }).join();
  use_runtime("main", true);
}
