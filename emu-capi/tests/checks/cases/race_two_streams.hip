// A consumer in another stream does not wait for its producer.
__global__ void produce(int* data) { data[own_index()] = own_index(); }
__global__ void consume(const int* data, int* out) { out[own_index()] = data[own_index()]; }

void run() {
  STREAM(first);
  STREAM(second);
  DEVICE(int, data, 64);
  DEVICE(int, out, 64);
  produce<<<1, 64, 0, first>>>(data);
  if (!BUG) follow(second, first);
  consume<<<1, 64, 0, second>>>(data, out);
}
