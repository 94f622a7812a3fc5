// Kernels that were written after the compiler was tuned, and that it has not been changed for.

KERNEL(convolve_clamped, float) {
  int x = GID(x), y = GID(y);
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      sum += b[5 * dy + dx + 12] * a[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
  out[y * n + x] = sum;
}

KERNEL(nearest_centre, float) {
  SHARED float centres[64][3];
  int i = GID(x), nearest = 0;
  if (LID(x) < 192) centres[LID(x) / 3][LID(x) % 3] = b[LID(x)];
  BARRIER();
  float least = 1e30f;
  for (int k = 0; k < n; k++) {
    float dx = a[3 * i] - centres[k][0], dy = a[3 * i + 1] - centres[k][1], dz = a[3 * i + 2] - centres[k][2];
    float distance = dx * dx + dy * dy + dz * dz;
    if (distance < least) least = distance, nearest = k;
  }
  out[i] = nearest;
}

KERNEL(binary_search, uint) {
  uint key = b[GID(x)];
  int low = 0, high = n;
  while (low < high) {
    int middle = (low + high) / 2;
    if (a[middle] < key) low = middle + 1;
    else high = middle;
  }
  out[GID(x)] = low;
}

KERNEL(walsh_transform, float) {
  SHARED float values[512];
  int t = LID(x), first = BID(x) * 512;
  values[t] = a[first + t], values[t + 256] = a[first + t + 256];
  for (int distance = 1; distance < n; distance *= 2) {
    BARRIER();
    int left = 2 * t - (t & (distance - 1));
    float x = values[left], y = values[left + distance];
    values[left] = x + y, values[left + distance] = x - y;
  }
  BARRIER();
  out[first + t] = values[t] * values[t], out[first + t + 256] = values[t + 256] * values[t + 256];
}

KERNEL(random_walk, float) {
  uint state = GID(x) * 2654435761u + 1;
  float price = 50 + 50 * a[GID(x)];
  for (int step = 0; step < n; step++) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    price *= EXP((state >> 8) * 2e-9f - 0.0168f);
  }
  out[GID(x)] = FMAX(price - 70, 0.0f);
}

#define WORKLOADS(X)                                                      \
  X(convolve_clamped, float, SIDE(11), AREA(22), SIDE(7), SIDE(7), 16, 16) \
  X(nearest_centre, float, 64, AREA(22), AREA(12), 1, 256, 1)             \
  X(binary_search, uint, AREA(18), AREA(20), AREA(12), 1, 256, 1)         \
  X(walsh_transform, float, 512, AREA(22), AREA(13), 1, 256, 1)           \
  X(random_walk, float, 64, AREA(18), AREA(10), 1, 256, 1)
