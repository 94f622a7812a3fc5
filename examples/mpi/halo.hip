// Each rank smooths its part of a ring of numbers on a device of its own, and exchanges the edges with its neighbours.
//   hipcc -g --offload-arch=gfx90a $(mpicxx --showme:compile) halo.hip $(mpicxx --showme:link) -o halo
//   hipemu run --device mi210,mi210,mi210,mi210 --check all -- mpirun -n 4 ./halo
// With an argument it forgets to fill the halo.
#include <mpi.h>

#include <vector>

#include "../check.h"

constexpr int CELLS = 64, STEPS = 5;

__host__ __device__ int smoothed(int left, int own, int right) { return (left + 2 * own + right) / 4; }

// Cells 0 and CELLS + 1 are the halo.
__global__ void smooth(const int* from, int* to) {
  int cell = threadIdx.x + 1;
  if (from[cell - 1] >= 0) to[cell] = smoothed(from[cell - 1], from[cell], from[cell + 1]);
}

int main(int count, char** arguments) {
  int rank, ranks, *now, *next;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<int> ring(ranks * CELLS), own(CELLS);
  for (size_t cell = 0; cell < ring.size(); cell++) ring[cell] = cell * cell % 1009;

  CHECK(hipSetDevice(rank));
  CHECK(hipMalloc(&now, (CELLS + 2) * sizeof(int)));
  CHECK(hipMalloc(&next, (CELLS + 2) * sizeof(int)));
  CHECK(hipMemcpy(now + 1, &ring[rank * CELLS], CELLS * sizeof(int), hipMemcpyDefault));
  auto pass = [&](int from, int to, int direction) {
    int edge;
    CHECK(hipMemcpy(&edge, now + from, sizeof edge, hipMemcpyDefault));
    int receiver = (rank + ranks + direction) % ranks, sender = (rank + ranks - direction) % ranks;
    MPI_Sendrecv_replace(&edge, 1, MPI_INT, receiver, 0, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (count == 1) CHECK(hipMemcpy(now + to, &edge, sizeof edge, hipMemcpyDefault));
  };
  for (int step = 0; step < STEPS; step++, std::swap(now, next)) {
    pass(CELLS, 0, +1);
    pass(1, CELLS + 1, -1);
    smooth<<<1, CELLS>>>(now, next);
    std::vector<int> old = ring;
    for (size_t cell = 0, size = ring.size(); cell < size; cell++)
      ring[cell] = smoothed(old[(cell + size - 1) % size], old[cell], old[(cell + 1) % size]);
  }
  CHECK(hipMemcpy(own.data(), now + 1, CELLS * sizeof(int), hipMemcpyDefault));
  CHECK(hipFree(now));
  CHECK(hipFree(next));
  printf("rank %d is %s\n", rank, std::equal(own.begin(), own.end(), &ring[rank * CELLS]) ? "correct" : "wrong");
  return MPI_Finalize();
}
