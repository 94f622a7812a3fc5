// Prints the status of loading a file, and of loading its bytes where nothing is mapped after them.
#include <sys/mman.h>

#include <fstream>
#include <iterator>
#include <vector>

#include "check.h"

int main(int, char** arguments) {
  hipModule_t module;
  puts(hipGetErrorName(hipModuleLoad(&module, arguments[1])));

  std::ifstream file(arguments[1]);
  std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
  constexpr size_t half = 1 << 20;
  char* end = (char*)mmap(nullptr, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + half;
  munmap(end, half);
  char* image = std::copy_backward(bytes.begin(), bytes.end(), end);
  puts(hipGetErrorName(hipModuleLoadData(&module, image)));
}
