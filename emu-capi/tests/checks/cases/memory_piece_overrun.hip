// Two arrays share an allocation, and the first runs into the second.
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  ZEROED(int, arena, 1024);
  hipemu_piece_allocated(arena, 400);
  hipemu_piece_allocated(arena + 128, 400);
  fill<<<1, BUG ? 101 : 100>>>(arena);
  hipemu_piece_freed(arena);
  fill<<<1, 100>>>(arena + 128);
}
