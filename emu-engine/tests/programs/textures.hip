// Textures and surfaces through HIP's headers, whose instructions and descriptors differ between generations.
#include "differential.h"

constexpr int WIDTH = 16, HEIGHT = 8, THREADS = (WIDTH - 1) * (HEIGHT - 1);

template <class F> __global__ void each_point(float* results, F function) {
  results[threadIdx.x] = function(threadIdx.x % (WIDTH - 1), threadIdx.x / (WIDTH - 1));
}

#define GIVES(on_device, ...) \
  { \
    Shared<float> results(THREADS); \
    each_point<<<1, THREADS>>>(results.data, [=] __device__(int x, int y) { return on_device; }); \
    expect(#on_device, results, [&](int i) { int x = i % (WIDTH - 1), y = i / (WIDTH - 1); return float(__VA_ARGS__); }); \
  }

hipTextureObject_t texture_of(hipResourceDesc resource, hipTextureFilterMode filter) {
  hipTextureDesc settings{.addressMode = {hipAddressModeClamp, hipAddressModeClamp}, .filterMode = filter};
  hipTextureObject_t texture;
  require(hipCreateTextureObject(&texture, &resource, &settings, nullptr));
  return texture;
}

int main() {
  Shared<float> texels(WIDTH * HEIGHT);
  for (int i = 0; i < WIDTH * HEIGHT; i++) texels[i] = i * i;
  auto at = [&](int x, int y) { return texels[y * WIDTH + x]; };
  hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  hipResourceDesc array{hipResourceTypeArray}, linear{hipResourceTypeLinear};
  require(hipMallocArray(&array.res.array.array, &format, WIDTH, HEIGHT, hipArraySurfaceLoadStore));
  require(hipMemcpy2DToArray(array.res.array.array, 0, 0, texels.data, 4 * WIDTH, 4 * WIDTH, HEIGHT, hipMemcpyDefault));
  linear.res.linear = {texels.data, format, 4 * 100};
  auto nearest = texture_of(array, hipFilterModePoint), blended = texture_of(array, hipFilterModeLinear), row = texture_of(linear, hipFilterModePoint);
  hipSurfaceObject_t surface;
  require(hipCreateSurfaceObject(&surface, &array));

  GIVES(tex1Dfetch<float>(row, y * WIDTH + x), y * WIDTH + x < 100 ? at(x, y) : 0);
  GIVES(tex2D<float>(nearest, x + .5f, y + 1.5f), at(x, y + 1));
  GIVES(tex2D<float>(blended, x + 1.f, y + .5f), (at(x, y) + at(x + 1, y)) / 2);
  GIVES(tex2DLod<float>(nearest, x + .5f, y + .5f, 0), at(x, y));
  GIVES(tex2DGrad<float>(nearest, x + .5f, y + .5f, {1, 0}, {0, 1}), at(x, y));
  // HIP 6 counts the channels from 1.
  GIVES(({ float4 four = tex2Dgather<float4>(blended, x + 1.f, y + 1.f, 1); four.x + 2 * four.y + 4 * four.z + 8 * four.w; }),
        at(x, y + 1) + 2 * at(x + 1, y + 1) + 4 * at(x + 1, y) + 8 * at(x, y));
  GIVES((surf2Dwrite(float(x - y), surface, 4 * x, y), 0.f), 0);
  GIVES(({ float texel; surf2Dread(&texel, surface, 4 * x, y); texel; }), x - y);
  return tally.finish();
}
