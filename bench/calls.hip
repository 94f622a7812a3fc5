// Times HIP's calls. Each line has a name and the best time of one operation in microseconds, separated by a tab.
#include <hip/hip_runtime.h>

#include <cstring>

#include "measure.h"

__global__ void empty() {}

template <class Work> void report(const std::string& name, int count, Work&& work) {
  double best = 1e300;
  for (int round = 0; round < 7; round++) {
    best = std::min(best, milliseconds([&] {
      for (int i = 0; i < count; i++) work();
      CHECK(hipDeviceSynchronize());
    }));
  }
  std::printf("%s\t%.3f\n", name.c_str(), 1000 * best / count);
}

void time_small_calls(hipStream_t stream) {
  void *memory, *block;
  hipEvent_t event;
  char bytes[256] = {};
  CHECK(hipMalloc(&memory, 4096));
  CHECK(hipEventCreate(&event));
  report("launch", 20000, [&] { empty<<<1, 1, 0, stream>>>(); });
  report("launch and synchronise", 20000, [&] {
    empty<<<1, 1, 0, stream>>>();
    CHECK(hipStreamSynchronize(stream));
  });
  report("allocate and free", 20000, [&] { CHECK(hipMalloc(&block, 4096) || hipFree(block)); });
  report("the same from a pool", 20000, [&] { CHECK(hipMallocAsync(&block, 4096, stream) || hipFreeAsync(block, stream)); });
  report("record and await an event", 20000, [&] { CHECK(hipEventRecord(event, stream) || hipEventSynchronize(event)); });
  report("copy 256 bytes", 20000, [&] { CHECK(hipMemcpy(bytes, memory, sizeof bytes, hipMemcpyDeviceToHost)); });

  hipGraph_t graph;
  hipGraphExec_t executable;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  for (int node = 0; node < 100; node++) empty<<<1, 1, 0, stream>>>();
  CHECK(hipStreamEndCapture(stream, &graph) || hipGraphInstantiateWithFlags(&executable, graph, 0));
  report("launch a graph of 100 kernels", 200, [&] { CHECK(hipGraphLaunch(executable, stream) || hipStreamSynchronize(stream)); });
}

void time_large_transfers() {
  constexpr size_t size = 512 << 20;
  std::vector<char> source(size, 1), destination(size, 2);
  void *first, *second;
  CHECK(hipMalloc(&first, size) || hipMalloc(&second, size));
  // The barrier keeps the compiler from dropping stores that nothing reads.
  auto kept = [](void* memory) { asm volatile("" : : "r"(memory) : "memory"); };
  report("memcpy", 1, [&] { kept(std::memcpy(destination.data(), source.data(), size)); });
  report("copy to the device", 1, [&] { CHECK(hipMemcpy(first, source.data(), size, hipMemcpyHostToDevice)); });
  report("copy within the device", 1, [&] { CHECK(hipMemcpy(second, first, size, hipMemcpyDeviceToDevice)); });
  report("copy from the device", 1, [&] { CHECK(hipMemcpy(destination.data(), second, size, hipMemcpyDeviceToHost)); });
  report("memset", 1, [&] { kept(std::memset(destination.data(), 3, size)); });
  report("set on the device", 1, [&] { CHECK(hipMemset(first, 3, size)); });
  CHECK(hipFree(first) || hipFree(second));
}

// Makes, uses and destroys one object while many of its kind are alive.
template <class Object, class Make, class Destroy> void time_among(const std::string& kind, Make make, Destroy destroy) {
  std::vector<Object> alive;
  for (size_t count : {1000, 100000}) {
    while (alive.size() < count) alive.push_back(make());
    report(kind + " among " + std::to_string(count), 2000, [&] { destroy(make()); });
  }
  for (Object object : alive) destroy(object);
}

void time_crowds(hipStream_t stream) {
  void* block;
  hipStream_t other;
  hipEvent_t event;
  hipGraph_t graph;
  hipGraphNode_t root, node;
  CHECK(hipGraphCreate(&graph, 0) || hipGraphAddEmptyNode(&root, graph, nullptr, 0));
  time_among<void*>(
      "allocation", [&] { CHECK(hipMalloc(&block, 256)); return block; }, [](void* block) { CHECK(hipFree(block)); });
  time_among<hipStream_t>(
      "stream", [&] { CHECK(hipStreamCreate(&other)); empty<<<1, 1, 0, other>>>(); return other; },
      [](hipStream_t other) { CHECK(hipStreamDestroy(other)); });
  time_among<hipEvent_t>(
      "event", [&] { CHECK(hipEventCreate(&event) || hipEventRecord(event, stream)); return event; },
      [](hipEvent_t event) { CHECK(hipEventDestroy(event)); });
  time_among<hipGraphNode_t>(
      "graph node", [&] { CHECK(hipGraphAddEmptyNode(&node, graph, &root, 1)); return node; },
      [](hipGraphNode_t node) { CHECK(hipGraphDestroyNode(node)); });
}

int main() {
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  time_small_calls(stream);
  time_large_transfers();
  time_crowds(stream);
}
