// What a launch and its wait cost by themselves.

KERNEL(empty, uint) {}

#define WORKLOADS(X) X(empty, uint, 0, 1, 1, 1, 1, 1)
