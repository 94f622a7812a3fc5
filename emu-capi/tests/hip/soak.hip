// Sixteen threads mix pools, events, capture and launches. The argument is how many seconds they keep it up, at least.
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <thread>
#include <vector>

#include "check.h"

constexpr int THREADS = 16, ROUNDS_PER_SHIFT = 12, WARM_UP_SHIFTS = 3, LEAST_SHIFTS = 6;
constexpr int BLOCK = 64, MOST_BLOCKS = 8;
// Tables and the allocator's caches settle at a size that depends on the order of the threads.
constexpr long HEAP_SLACK = 512 << 10, RESIDENT_SLACK = 16 << 20;

__global__ void count_from(int* values, int first) {
  int index = blockIdx.x * BLOCK + threadIdx.x;
  values[index] = first + index;
}
__global__ void add(int* values, int term) { values[blockIdx.x * BLOCK + threadIdx.x] += term; }

hipMemPool_t shared_pool;
hipEvent_t batons[THREADS];
int* results[THREADS];
std::atomic<long> host_calls;

hipStream_t new_stream() {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

hipMemPool_t new_pool() {
  hipMemPoolProps properties{.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}};
  hipMemPool_t pool;
  OK(hipMemPoolCreate(&pool, &properties));
  return pool;
}

void follow(hipStream_t follower, hipStream_t leader) {
  hipEvent_t event;
  OK(hipEventCreate(&event));
  OK(hipEventRecord(event, leader));
  OK(hipStreamWaitEvent(follower, event));
  OK(hipEventDestroy(event));
}

// Leaves `first + 7`, `first + 8` and so on in `result`, by way of both streams and memory from `pool`.
void enqueue_work(hipStream_t main, hipStream_t side, hipMemPool_t pool, int* result, int blocks, int first) {
  int* values;
  size_t bytes = blocks * BLOCK * sizeof(int);
  OK(hipMallocFromPoolAsync(&values, bytes, pool, main));
  count_from<<<blocks, BLOCK, 0, main>>>(values, first);
  follow(side, main);
  add<<<blocks, BLOCK, 0, side>>>(values, 7);
  OK(hipMemcpyAsync(result, values, bytes, hipMemcpyDeviceToHost, side));
  OK(hipFreeAsync(values, side));
  OK(hipLaunchHostFunc(side, [](void*) { host_calls++; }, nullptr));
  follow(main, side);
}

void work_a_shift(int thread, int shift) {
  hipStreamCaptureMode mode = hipStreamCaptureModeThreadLocal;
  OK(hipThreadExchangeStreamCaptureMode(&mode));
  hipStream_t main = thread % 2 ? new_stream() : hipStreamPerThread, side = new_stream();
  hipStream_t captured = new_stream(), forked = new_stream();
  hipMemPool_t own_pool = new_pool();
  for (int round = 0; round < ROUNDS_PER_SHIFT; round++) {
    int first = (shift % 1000 * THREADS + thread) * 1000 + round, blocks = 1 + (first + shift) % MOST_BLOCKS;
    hipMemPool_t pool = round % 4 < 2 ? shared_pool : own_pool;
    OK(hipStreamWaitEvent(main, batons[(thread + 1) % THREADS]));
    if (round % 2) {
      enqueue_work(main, side, pool, results[thread], blocks, first);
    } else {
      hipGraph_t graph;
      hipGraphExec_t executable;
      OK(hipStreamBeginCapture(captured, mode));
      enqueue_work(captured, forked, pool, results[thread], blocks, first);
      OK(hipStreamEndCapture(captured, &graph));
      OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
      OK(hipGraphDestroy(graph));
      OK(hipGraphLaunch(executable, side));
      OK(hipGraphLaunch(executable, main));
      OK(hipGraphExecDestroy(executable));
    }
    OK(hipEventRecord(batons[thread], main));
    OK(round % 3 ? hipStreamSynchronize(main) : hipEventSynchronize(batons[thread]));
    for (int index = 0; index < blocks * BLOCK; index++) CHECK(results[thread][index] == first + index + 7);
  }
  for (hipStream_t stream : {side, captured, forked}) OK(hipStreamDestroy(stream));
  if (main != hipStreamPerThread) OK(hipStreamDestroy(main));
  OK(hipMemPoolDestroy(own_pool));
}

struct Footprint {
  long heap, resident, device;
};

Footprint footprint() {
  OK(hipDeviceSynchronize());
  size_t free, total;
  OK(hipMemGetInfo(&free, &total));
  long pages, resident_pages;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  struct mallinfo2 heap = mallinfo2();
  return {long(heap.uordblks + heap.hblkhd), resident_pages * getpagesize(), long(total - free)};
}

int main(int, char** arguments) {
  std::chrono::seconds duration(atoi(arguments[1]));
  auto end = std::chrono::steady_clock::now() + duration;
  alarm(duration.count() + 300);  // Ends a deadlock.
  shared_pool = new_pool();
  // AMD's rule would let a stream that awaits an old baton reuse blocks that were freed after it, and are still in use.
  int off = 0;
  OK(hipMemPoolSetAttribute(shared_pool, hipMemPoolReuseFollowEventDependencies, &off));
  for (auto& baton : batons) OK(hipEventCreate(&baton));
  for (auto& result : results) OK(hipHostMalloc(&result, MOST_BLOCKS * BLOCK * sizeof(int)));

  Footprint warm;
  long shifts = 0;
  while (shifts < LEAST_SHIFTS || std::chrono::steady_clock::now() < end) {
    std::vector<std::thread> threads;
    for (int thread = 0; thread < THREADS; thread++) threads.emplace_back(work_a_shift, thread, shifts);
    for (auto& thread : threads) thread.join();
    if (++shifts == WARM_UP_SHIFTS) warm = footprint();
  }
  Footprint last = footprint();
  long rounds = shifts * THREADS * ROUNDS_PER_SHIFT;
  printf("%ld rounds; growth in KiB: heap %ld, resident %ld, device %ld\n", rounds, (last.heap - warm.heap) >> 10,
         (last.resident - warm.resident) >> 10, (last.device - warm.device) >> 10);
  fflush(stdout);
  CHECK(host_calls == rounds / 2 * 3);
  CHECK(last.heap < warm.heap + HEAP_SLACK && last.resident < warm.resident + RESIDENT_SLACK);
  CHECK(last.device == warm.device);
}
