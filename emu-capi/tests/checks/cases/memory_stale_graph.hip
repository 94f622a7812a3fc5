// A graph keeps the pointer that it was captured with.
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  STREAM(stream);
  int* data;
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipMalloc(&data, 256));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  fill<<<1, 64, 0, stream>>>(data);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  if (BUG) OK(hipFree(data));
  OK(hipGraphLaunch(executable, stream));
  if (!BUG) OK(hipFree(data));
  OK(hipGraphExecDestroy(executable));
  OK(hipGraphDestroy(graph));
}
