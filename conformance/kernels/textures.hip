// Kernels that use textures and surfaces. They are empty on a GPU that has none.

#include <hip/hip_runtime.h>

#if __HIP_NO_IMAGE_SUPPORT
#define WITH_IMAGES(...)
#else
#define WITH_IMAGES(...) __VA_ARGS__
#endif

texture<float, hipTextureType1D> line_texture;
texture<float, hipTextureType2D> plane_texture;

extern "C" {

// Each replaces a point with the texel there.
__global__ void fetch(hipTextureObject_t from, float4* point) { WITH_IMAGES(*point = tex1Dfetch<float4>(from, point->x)); }
__global__ void sample_1d(hipTextureObject_t from, float4* point) { WITH_IMAGES(*point = tex1D<float4>(from, point->x)); }
__global__ void sample_2d(hipTextureObject_t from, float4* point) {
  WITH_IMAGES(*point = tex2D<float4>(from, point->x, point->y));
}
__global__ void sample_3d(hipTextureObject_t from, float4* point) {
  WITH_IMAGES(*point = tex3D<float4>(from, point->x, point->y, point->z));
}
__global__ void sample_1d_layer(hipTextureObject_t from, float4* point) {
  WITH_IMAGES(*point = tex1DLayered<float4>(from, point->x, point->y));
}
__global__ void sample_2d_layer(hipTextureObject_t from, float4* point) {
  WITH_IMAGES(*point = tex2DLayered<float4>(from, point->x, point->y, point->z));
}
__global__ void fetch_line(hipTextureObject_t, float4* point) { WITH_IMAGES(point->x = tex1Dfetch(line_texture, point->x)); }
__global__ void sample_plane(hipTextureObject_t, float4* point) {
  WITH_IMAGES(point->x = tex2D(plane_texture, point->x, point->y));
}

// Each thread has one texel of two 16-bit channels.
__global__ void swap_channels(hipSurfaceObject_t surface) {
  WITH_IMAGES(short2 texel; int x = threadIdx.x * sizeof texel, y = threadIdx.y;
              surf2Dread(&texel, surface, x, y);
              surf2Dwrite(short2(texel.y, texel.x), surface, x, y));
}

void* address_of_line_texture() { return &line_texture; }
void* address_of_plane_texture() { return &plane_texture; }
}
