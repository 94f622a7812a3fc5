// A caching allocator has taken the piece back.
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  DEVICE(int, arena, 1024);
  hipemu_piece_allocated(arena + 64, 256);
  if (BUG) hipemu_piece_freed(arena + 64);
  fill<<<1, 64>>>(arena + 64);
}
