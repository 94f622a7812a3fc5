// Calls must not slow down as handles pile up.
#include <ctime>

#include "check.h"

hipGraph_t graph;

void add_handles(bool is_kept) {
  hipStream_t stream;
  hipEvent_t event;
  hipMemPool_t pool;
  hipGraphNode_t node;
  hipMemPoolProps properties{hipMemAllocationTypePinned, hipMemHandleTypeNone, {hipMemLocationTypeDevice, 0}};
  OK(hipStreamCreate(&stream));
  OK(hipEventCreate(&event));
  OK(hipMemPoolCreate(&pool, &properties));
  OK(hipGraphAddEmptyNode(&node, graph, nullptr, 0));
  OK(hipEventRecord(event, stream));
  OK(hipStreamWaitEvent(stream, event, 0));
  OK(hipStreamSynchronize(nullptr));
  if (is_kept) return;
  OK(hipDeviceSynchronize());
  OK(hipGraphDestroyNode(node));
  OK(hipMemPoolDestroy(pool));
  OK(hipEventDestroy(event));
  OK(hipStreamDestroy(stream));
}

// In processor time, which other tests on the machine do not disturb.
clock_t best_time() {
  clock_t best = CLOCKS_PER_SEC * 100;
  for (int round = 0; round < 5; round++) {
    clock_t start = clock();
    for (int i = 0; i < 1000; i++) add_handles(false);
    best = std::min(best, clock() - start);
  }
  return best;
}

int main() {
  OK(hipGraphCreate(&graph, 0));
  clock_t with_few = best_time();
  for (int i = 0; i < 100000; i++) add_handles(true);
  CHECK(best_time() < 10 * with_few);
}
