// Checks what differs between releases in arrays, their copies and textures. The argument is the major release.
#include <dlfcn.h>

#include "check.h"

// As in the headers of HIP 5 and 7, which the toolchain lacks.
struct ArrayFields {
  void* data;
  hipChannelFormatDesc desc;
  unsigned type, width, height, depth;
  hipArray_Format format;
};
struct NarrowEnd {
  unsigned x, y, z, level, type;
  void *host, *device, *array;
  unsigned pitch, height;
};
struct NarrowCopy {
  NarrowEnd from, to;
  unsigned width, height, depth;
};
struct PeerEnd {
  hipArray_t array;
  hipPos position;
  hipPitchedPtr memory;
  int device;
};
struct PeerCopy {
  PeerEnd from, to;
  hipExtent extent;
};
struct Operand {
  enum { POINTER = 1, ARRAY } type;
  void* memory;
  size_t numbers[3];
};
struct BatchCopy {
  Operand from, to;
  hipExtent extent;
  enum { IN_STREAM = 1, DURING_THE_CALL } order;
  unsigned flags;
};

template <class... Arguments> hipError_t call(const char* name, Arguments... arguments) {
  return ((hipError_t(*)(Arguments...))dlsym(RTLD_DEFAULT, name))(arguments...);
}

__global__ void sample(hipTextureObject_t texture, float* texel) { *texel = tex2D<float>(texture, 1.25, 1.25); }

__global__ void wait_for(const volatile float* open) {
  while (!*open) {}
}

void hip_5(hipArray_t array, float* out) {
  auto fields = (ArrayFields*)array;
  CHECK(fields->width == 2 && fields->height == 2 && fields->desc.x == 32 && fields->format == HIP_AD_FORMAT_FLOAT);
  NarrowCopy copy{{.x = 4, .type = 2, .array = array}, {.type = 1, .device = out, .pitch = 8}, 4, 2, 1};
  OK(hipDrvMemcpy3D((HIP_MEMCPY3D*)&copy));
  CHECK(out[0] == 2 && out[2] == 4);
}

void hip_7(hipArray_t array, float* out) {
  PeerCopy peer{{array, {0, 1, 0}}, {.memory = {out, 8, 8, 1}, .device = 9}, {2, 1, 1}};
  GIVES(hipErrorInvalidDevice, call("hipMemcpy3DPeer", &peer));
  peer.to.device = 0;
  OK(call("hipMemcpy3DPeer", &peer));
  CHECK(out[0] == 3 && out[1] == 4);

  float *source = managed<float>(), *open = managed<float>();
  *source = 7;
  BatchCopy batch[] = {{{Operand::POINTER, source}, {Operand::ARRAY, array, {1, 1, 0}}, {1, 1, 1}, BatchCopy::DURING_THE_CALL},
                       {{Operand::ARRAY, array, {1, 0, 0}}, {Operand::POINTER, out, {3}}, {1, 2, 1}}};
  size_t failed;
  auto issue = [&] { return call("hipMemcpy3DBatchAsync", size_t(2), batch, &failed, 0ull, nullptr); };
  GIVES(hipErrorInvalidValue, issue());
  CHECK(failed == 1);
  batch[1].order = BatchCopy::IN_STREAM;
  wait_for<<<1, 1>>>(open);
  OK(issue());
  *source = 8;
  *open = 1;
  OK(hipDeviceSynchronize());
  CHECK(failed == SIZE_MAX && out[0] == 2 && out[3] == 7);
}

int main(int, char** arguments) {
  int major = atoi(arguments[1]);
  float texels[] = {1, 2, 3, 4}, *out = managed<float>(4);
  hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  hipResourceDesc resource{hipResourceTypeArray};
  hipArray_t& array = resource.res.array.array;
  OK(hipMallocArray(&array, &format, 2, 2));
  OK(hipMemcpy2DToArray(array, 0, 0, texels, 8, 8, 2, hipMemcpyHostToDevice));

  hipTextureObject_t texture;
  hipTextureDesc settings{.addressMode = {hipAddressModeWrap, hipAddressModeClamp}, .normalizedCoords = 1};
  GIVES(major == 7 ? hipErrorInvalidChannelDescriptor : hipErrorInvalidValue,
        hipCreateTextureObject(&texture, &resource, nullptr, nullptr));
  OK(hipCreateTextureObject(&texture, &resource, &settings, nullptr));
  sample<<<1, 1>>>(texture, out);
  OK(hipDeviceSynchronize());
  CHECK(*out == (major == 7 ? 3 : 1));

  if (major == 5) hip_5(array, out);
  if (major == 7) hip_7(array, out);
  OK(hipDeviceReset());
  GIVES(hipErrorContextIsDestroyed, hipFreeArray(array));
  GIVES(hipErrorInvalidValue, hipDestroyTextureObject(texture));
}
