// The forms of image instructions that HIP's headers do not reach. With an argument, a kernel forges a descriptor.
#include "differential.h"

using Words = Vector<u32, 4>;
using Descriptor = Vector<u32, 8>;

constexpr u32 WIDTH = 8, HEIGHT = 4, LAYERS = 3, LEVELS = 3, THREADS = 128;

u32 channel(u32 level, u32 layer, u32 y, u32 x, u32 index) { return level << 12 | layer << 9 | y << 6 | x << 2 | index; }

// Of a layered mipmap in which each channel holds its own place.
hipTextureObject_t numbered_texture() {
  hipChannelFormatDesc format = hipCreateChannelDesc<ushort4>();
  hipResourceDesc resource{hipResourceTypeMipmappedArray};
  require(hipMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {WIDTH, HEIGHT, LAYERS}, LEVELS, hipArrayLayered));
  for (u32 level = 0; level < LEVELS; level++) {
    u32 width = WIDTH >> level, height = HEIGHT >> level;
    std::vector<u16> texels(4 * width * height * LAYERS);
    for (u32 i = 0; i < texels.size(); i++) texels[i] = channel(level, i / 4 / width / height, i / 4 / width % height, i / 4 % width, i % 4);
    hipMemcpy3DParms copy{.srcPtr = {texels.data(), 8 * width, width, height}, .extent = {width, height, LAYERS}, .kind = hipMemcpyDefault};
    require(hipGetMipmappedArrayLevel(&copy.dstArray, resource.res.mipmap.mipmap, level));
    require(hipMemcpy3D(&copy));
  }
  hipTextureDesc settings{.normalizedCoords = 1};
  hipTextureObject_t texture;
  require(hipCreateTextureObject(&texture, &resource, &settings, nullptr));
  return texture;
}

template <class R, class F> __global__ void each_thread(R* results, F function) { results[threadIdx.x] = function(threadIdx.x); }

// `text` has its data in %0, which starts as `i`, its coordinates in %1, `image` in %2 and `sampler` in %3.
#define RUN(Data, text, coordinates) \
  Shared<Data> results(THREADS); \
  each_thread<<<1, THREADS>>>(results.data, [image, sampler] __device__(u32 i) { \
    Data data = Data(i); \
    asm volatile("s_nop 4\n" text "\ns_waitcnt vmcnt(0)" : "+&v"(data) : "v"(coordinates), "s"(image), "s"(sampler) : "memory"); \
    return data; \
  })
#define GIVES(Data, text, coordinates, ...) \
  { RUN(Data, text, coordinates); expect(text, results, [&](u32 i) { return Data(__VA_ARGS__); }); }

int main(int count, char**) {
  Descriptor image;
  Words sampler;
  const u32* words = (const u32*)numbered_texture();
  std::memcpy(&image, words, sizeof image);
  std::memcpy(&sampler, words + HIP_SAMPLER_OBJECT_OFFSET_DWORD, sizeof sampler);
  if (count > 1) {
    alignas(256) static u64 pageable[1024];
    image[0] = u64(pageable) >> 8;
    image[1] = image[1] & ~0xff | u64(pageable) >> 40;
    RUN(u32, "image_store %0, %1, %2 dmask:1 unorm", u64(0));
    return hipDeviceSynchronize();
  }

  // Whatever is out of range is zero.
  auto at = [](u32 level, u32 layer, u32 y, u32 x, u32 index) {
    return level < LEVELS && layer < LAYERS && y < HEIGHT >> level && x < WIDTH >> level ? channel(level, layer, y, x, index) : 0;
  };
  GIVES(u32, "image_load %0, %1, %2 dmask:4 unorm", u64(i / 10) << 32 | i % 10, at(0, 0, i / 10, i % 10, 2));
  GIVES(u64, "image_load_mip %0, %1, %2 dmask:10 unorm da", (Words{i % 4, i / 4 % 2, i / 8 % 4, i / 32}),
        at(i / 32, i / 8 % 4, i / 4 % 2, i % 4, 1) | u64(at(i / 32, i / 8 % 4, i / 4 % 2, i % 4, 3)) << 32);
  GIVES(u32, "image_load %0, %1, %2 dmask:9 unorm a16 da d16", u64(i / 32) << 32 | i / 8 % 4 << 16 | i % 8,
        at(0, i / 32, i / 8 % 4, i % 8, 0) | at(0, i / 32, i / 8 % 4, i % 8, 3) << 16);
  GIVES(Words, "image_get_resinfo %0, %1, %2 dmask:15 unorm da", i % LEVELS,
        Words{WIDTH >> i % LEVELS, HEIGHT >> i % LEVELS, LAYERS, LEVELS});
  GIVES(u32, "image_sample %0, %1, %2, %3 dmask:1 unorm a16", bits<u16>(f16(i % 8 + .5f)) | bits<u16>(f16(2.5)) << 16,
        at(0, 0, 2, i % 8, 0));

  // A store writes zero to the channels that it lacks.
  { RUN(u32, "image_store_mip %0, %1, %2 dmask:2 unorm da", (Words{i, 1, 2, 1})); }
  GIVES(u64, "image_load_mip %0, %1, %2 dmask:3 unorm da", (Words{i % 4, i / 4, 2, 1}),
        i / 4 == 1 ? u64(i % 4) << 32 : at(1, 2, i / 4, i % 4, 0) | u64(at(1, 2, i / 4, i % 4, 1)) << 32);
  return tally.finish();
}
