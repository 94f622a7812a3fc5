// Only the executable is destroyed. The twin leaves even that to a static destructor.
void run() {
  STREAM(stream);
  static hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphExecDestroy(executable));
  if (!BUG) static Finally destructor([] { OK(hipGraphDestroy(graph)); });
}
