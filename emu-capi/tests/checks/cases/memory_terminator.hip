// One byte past a whole page, where the next allocation would begin.
__global__ void terminate(char* text, int length) { text[length] = 0; }

void run() {
  DEVICE(char, text, BUG ? 4096 : 4097);
  DEVICE(char, neighbour, 4096);
  terminate<<<1, 1>>>(text, 4096);
}
