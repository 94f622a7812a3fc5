// A failed check prints where it is and ends the program.
#pragma once
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#define CHECK(...) ((__VA_ARGS__) ? void() : fail(__LINE__, #__VA_ARGS__, "is false"))
#define GIVES(expected, ...) expect(__LINE__, #__VA_ARGS__, expected, __VA_ARGS__)
#define OK(...) GIVES(hipSuccess, __VA_ARGS__)

inline void fail(int line, const char* what, const char* outcome) {
  fprintf(stderr, "line %d: %s %s\n", line, what, outcome);
  _Exit(1);
}

inline void expect(int line, const char* call, hipError_t expected, hipError_t status) {
  if (status != expected) fail(line, call, hipGetErrorName(status));
}

template <class T> T* managed(size_t count = 1) {
  T* memory;
  OK(hipMallocManaged(&memory, count * sizeof(T)));
  OK(hipMemset(memory, 0, count * sizeof(T)));
  return memory;
}
