// The kernels that every GPU course begins with.

KERNEL(saxpy, float) {
  int i = GID(x);
  if (i < n) out[i] = 2.5f * a[i] + b[i];
}

KERNEL(stencil, float) {
  int x = GID(x), y = GID(y), i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
    out[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
}

KERNEL(sgemm_tiled, float) {
  SHARED float ta[16][16], tb[16][16];
  int tx = LID(x), ty = LID(y), col = GID(x), row = GID(y);
  float sum = 0;
  for (int t = 0; t < n; t += 16) {
    ta[ty][tx] = a[row * n + t + tx];
    tb[ty][tx] = b[(t + ty) * n + col];
    BARRIER();
    for (int k = 0; k < 16; k++) sum += ta[ty][k] * tb[k][tx];
    BARRIER();
  }
  out[row * n + col] = sum;
}

KERNEL(reduce, float) {
  SHARED float part[256];
  int t = LID(x);
  part[t] = a[GID(x)];
  BARRIER();
  for (int step = 128; step > 0; step >>= 1) {
    if (t < step) part[t] += part[t + step];
    BARRIER();
  }
  if (t == 0) out[BID(x)] = part[0];
}

KERNEL(transpose, float) {
  SHARED float tile[16][17];
  int tx = LID(x), ty = LID(y);
  tile[ty][tx] = a[GID(y) * n + GID(x)];
  BARRIER();
  out[(BID(x) * 16 + ty) * n + BID(y) * 16 + tx] = tile[tx][ty];
}

KERNEL(mandelbrot, float) {
  float cr = -2.0f + 3.0f * GID(x) / n, ci = -1.5f + 3.0f * GID(y) / n, zr = 0, zi = 0;
  int steps = 0;
  while (steps < 256 && zr * zr + zi * zi < 4.0f) {
    float next = zr * zr - zi * zi + cr;
    zi = 2.0f * zr * zi + ci;
    zr = next;
    steps++;
  }
  out[GID(y) * n + GID(x)] = steps;
}

KERNEL(nbody, float) {
  int i = GID(x);
  float x = a[i], y = b[i], fx = 0, fy = 0;
  for (int j = 0; j < n; j++) {
    float dx = a[j] - x, dy = b[j] - y, inv = RSQRT(dx * dx + dy * dy + 0.01f), w = inv * inv * inv;
    fx += dx * w;
    fy += dy * w;
  }
  out[i] = fx * fx + fy * fy;
}

KERNEL(option_price, float) {
  int i = GID(x);
  float spot = 5 + 25 * a[i], strike = 1 + 99 * b[i], years = 0.25f + 9 * a[i] * b[i];
  float spread = 0.3f * SQRT(years), d = (LOG(spot / strike) + 0.065f * years) / spread;
  out[i] = spot / (1 + EXP(-1.7f * d)) + strike * EXP(-0.02f * years) / (1 + EXP(1.7f * (spread - d)));
}

KERNEL(histogram, uint) {
  SHARED uint bins[256];
  int t = LID(x);
  bins[t] = 0;
  BARRIER();
  for (int i = GID(x); i < n; i += GSIZE(x)) ATOMIC_ADD(&bins[a[i] >> 24], 1u);
  BARRIER();
  ATOMIC_ADD(&out[t], bins[t]);
}

KERNEL(spmv, uint) {
  int row = GID(x);
  uint sum = 0, entries = 4 + (b[row] >> 28);
  for (uint k = 0; k < entries; k++) sum += a[b[(row * 20 + k) & (n - 1)] & (n - 1)];
  out[row] = sum;
}

#define WORKLOADS(X)                                                    \
  X(saxpy, float, AREA(24), AREA(24), AREA(16), 1, 256, 1)              \
  X(stencil, float, SIDE(12), AREA(24), SIDE(7), SIDE(9), 32, 8)        \
  X(sgemm_tiled, float, SIDE(9), AREA(18), SIDE(5), SIDE(5), 16, 16)    \
  X(reduce, float, AREA(22), AREA(22), AREA(14), 1, 256, 1)             \
  X(transpose, float, SIDE(11), AREA(22), SIDE(7), SIDE(7), 16, 16)     \
  X(mandelbrot, float, SIDE(10), AREA(20), SIDE(6), SIDE(6), 16, 16)    \
  X(nbody, float, SIDE(13), SIDE(13), SIDE(6), 1, 128, 1)               \
  X(option_price, float, AREA(22), AREA(22), AREA(14), 1, 256, 1)       \
  X(histogram, uint, AREA(23), AREA(23), AREA(8), 1, 256, 1)            \
  X(spmv, uint, AREA(19), AREA(19), AREA(11), 1, 256, 1)
