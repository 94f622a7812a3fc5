// A graph lacks an edge.
void run() {
  DEVICE(char, data, 256);
  DEVICE(char, copy, 256);
  hipGraph_t graph;
  hipGraphExec_t executable;
  hipGraphNode_t clear, save;
  hipMemsetParams zeros{.dst = data, .elementSize = 1, .height = 1, .width = 256};
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddMemsetNode(&clear, graph, nullptr, 0, &zeros));
  OK(hipGraphAddMemcpyNode1D(&save, graph, &clear, !BUG, copy, data, 256, hipMemcpyDeviceToDevice));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(executable, nullptr));
  OK(hipGraphExecDestroy(executable));
  OK(hipGraphDestroy(graph));
}
