// Kernels that each lean on another part of the machine.

KERNEL(blur_bytes, uint) {
  int x = GID(x), y = GID(y), sum = 0;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) sum += ((GLOBAL const uchar*)a)[(y + dy) * n + x + dx];
  ((GLOBAL uchar*)out)[y * n + x] = sum / 9;
}

KERNEL(scale_halves, uint) {
  int i = GID(x);
  float x = LOAD_HALF(a, i);
  STORE_HALF(out, i, x > -100 && x < 100 ? 0.5f * x : 1.0f);
}

KERNEL(hash64, uint) {
  int i = GID(x);
  ulong z = ((GLOBAL const ulong*)a)[i];
  for (int round = 0; round < 4; round++) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
    z = (z ^ z >> 27) * 0x94d049bb133111ebul + round;
  }
  ((GLOBAL ulong*)out)[i] = z;
}

KERNEL(layer_norm, float) {
  float x = a[GID(x)], centred = x - SUM_OF_64(x) / 64;
  out[GID(x)] = 3 + centred * RSQRT(SUM_OF_64(centred * centred) / 64 + 1e-5f);
}

KERNEL(count_keys, uint) { ATOMIC_ADD(&out[a[GID(x)] & (n - 1)], 1u); }

KERNEL(private_counts, uint) {
  uint counts[64], state = a[GID(x)], sum = 0;
  for (int k = 0; k < 64; k++) counts[k] = 0;
  for (int k = 0; k < 64; k++) counts[(state = state * 1664525 + 1013904223) >> 26] += k;
  for (int k = 0; k < 64; k++) sum += counts[k] * k;
  out[GID(x)] = sum;
}

FUNCTION uint collatz_step(uint x) { return x & 1 ? 3 * x + 1 : x / 2; }

KERNEL(calls, uint) {
  uint x = a[GID(x)];
  for (int k = 0; k < n; k++) x = collatz_step(x) ^ k;
  out[GID(x)] = x;
}

#define ROTATE(x, by) (x << by | x >> (32 - by))
#define MIX(a, b, c, by) s[a] += s[b], s[c] ^= s[a], s[c] = ROTATE(s[c], by)
#define QUARTER(a, b, c, d) MIX(a, b, d, 16), MIX(c, d, b, 12), MIX(a, b, d, 8), MIX(c, d, b, 7)

KERNEL(chacha, uint) {
  uint s[16], sum = 0;
  for (int k = 0; k < 16; k++) s[k] = a[GID(x)] + k * b[GID(x)];
#pragma unroll
  for (int round = 0; round < 10; round++) {
    QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
    QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
  }
  for (int k = 0; k < 16; k++) sum ^= s[k];
  out[GID(x)] = sum;
}

KERNEL(newton_doubles, float) {
  double c = 1 + a[GID(x)], x = 1;
  for (int k = 0; k < n; k++) x -= (x * x * x - c) / (3 * x * x);
  out[GID(x)] = x;
}

KERNEL(sgemm_plain, float) {
  int col = GID(x), row = GID(y);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
  out[row * n + col] = sum;
}

KERNEL(bitonic_sort, uint) {
  SHARED uint keys[256];
  int t = LID(x);
  keys[t] = a[GID(x)];
  BARRIER();
  for (int size = 2; size <= 256; size *= 2)
    for (int distance = size / 2; distance > 0; distance /= 2) {
      int other = t ^ distance;
      if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
        uint key = keys[t];
        keys[t] = keys[other];
        keys[other] = key;
      }
      BARRIER();
    }
  out[GID(x)] = keys[t];
}

KERNEL(prefix_sum, uint) {
  SHARED uint sums[256];
  int t = LID(x);
  sums[t] = a[GID(x)] >> 10;
  for (int distance = 1; distance < 256; distance *= 2) {
    BARRIER();
    uint earlier = t >= distance ? sums[t - distance] : 0;
    BARRIER();
    sums[t] += earlier;
  }
  out[GID(x)] = sums[t];
}

KERNEL(stride_vectors, float) {
  for (size_t i = GID(x); i < n; i += GSIZE(x)) {
    float4 x = ((GLOBAL const float4*)a)[i];
    x.x = FMAX(x.x, x.y), x.z += x.w;
    ((GLOBAL float4*)out)[i] = x;
  }
}

KERNEL(row_products, float) {
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[GID(x) * n + k] * b[k];
  out[GID(x)] = sum;
}

KERNEL(waves, float) { out[GID(x)] = 2 + SIN(100 * a[GID(x)]) * LOG(1 + b[GID(x)]); }

#define WORKLOADS(X)                                                    \
  X(blur_bytes, uint, SIDE(12), AREA(22), SIDE(7), SIDE(9), 32, 8)      \
  X(scale_halves, uint, 0, AREA(23), AREA(16), 1, 256, 1)               \
  X(hash64, uint, 0, AREA(23), AREA(14), 1, 256, 1)                     \
  X(layer_norm, float, 0, AREA(22), AREA(16), 1, 64, 1)                 \
  X(count_keys, uint, AREA(16), AREA(21), AREA(13), 1, 256, 1)          \
  X(private_counts, uint, 0, AREA(17), AREA(9), 1, 256, 1)              \
  X(calls, uint, 100, AREA(18), AREA(10), 1, 256, 1)                    \
  X(chacha, uint, 0, AREA(19), AREA(11), 1, 256, 1)                     \
  X(newton_doubles, float, 10, AREA(21), AREA(13), 1, 256, 1)           \
  X(sgemm_plain, float, SIDE(9), AREA(18), SIDE(5), SIDE(5), 16, 16)    \
  X(bitonic_sort, uint, 0, AREA(19), AREA(11), 1, 256, 1)               \
  X(prefix_sum, uint, 0, AREA(21), AREA(13), 1, 256, 1)                 \
  X(stride_vectors, float, AREA(22), AREA(24), AREA(10), 1, 256, 1)     \
  X(row_products, float, SIDE(11), AREA(22), SIDE(5), 1, 64, 1)         \
  X(waves, float, 0, AREA(22), AREA(14), 1, 256, 1)
