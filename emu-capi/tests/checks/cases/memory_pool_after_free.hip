// The free comes first in the stream.
__global__ void fill(int* data) { data[own_index()] = 1; }

void run() {
  STREAM(stream);
  int* data;
  OK(hipMallocAsync(&data, 256, stream));
  if (BUG) OK(hipFreeAsync(data, stream));
  fill<<<1, 64, 0, stream>>>(data);
  if (!BUG) OK(hipFreeAsync(data, stream));
}
