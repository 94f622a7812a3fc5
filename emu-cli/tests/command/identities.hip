// Prints what identifies each device, and asks HSA whose memory an allocation is, as UCX does.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include <cstdio>

// `hsa_amd_pointer_info_t`
struct PointerInfo {
  uint32_t size = sizeof(PointerInfo), type;
  void *on_device, *on_host;
  size_t bytes;
  void* user_data;
  uint64_t owner;
};

int main() {
  void* hsa = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
  auto pointer_info = (int (*)(void*, PointerInfo*, void*, void*, void*))dlsym(hsa, "hsa_amd_pointer_info");
  auto agent_info = (int (*)(uint64_t, int, void*))dlsym(hsa, "hsa_agent_get_info");
  if (((int (*)())dlsym(hsa, "hsa_init"))()) return 1;
  hipDeviceProp_t has;
  for (int device = 0; hipGetDeviceProperties(&has, device) == hipSuccess; device++) {
    char *memory, uuid[21];
    PointerInfo info;
    if (hipSetDevice(device) || hipMalloc(&memory, 4096) || pointer_info(memory + 9, &info, 0, 0, 0)) return 2;
    if (info.on_device != memory || info.bytes != 4096 || agent_info(info.owner, 0xA011, uuid)) return 3;
    if (memcmp(uuid + 4, has.uuid.bytes, 16)) return 4;
    printf("uuid %s\nbdf %d\n", uuid, has.pciBusID << 8 | has.pciDeviceID << 3);
  }
}
