// Padding may be copied, but a field that was never set may not decide.
struct alignas(8) Item {
  char kind, flag;
  int value;
};
__global__ void make(Item* items) {
  items[own_index()].kind = items[own_index()].value = own_index();
  if (!BUG) items[own_index()].flag = 0;
}
__global__ void move(const Item* in, Item* out) { out[own_index()] = in[own_index()]; }
__global__ void use(const Item* items, int* total) {
  Item item = items[own_index()];
  if (item.kind > item.flag) atomicAdd(total, item.value);
}

void run() {
  DEVICE(Item, items, 64);
  DEVICE(Item, moved, 64);
  ZEROED(int, total, 1);
  make<<<1, 64>>>(items);
  move<<<1, 64>>>(items, moved);
  use<<<1, 64>>>(moved, total);
}
