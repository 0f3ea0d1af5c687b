#include "engine/device/device.hpp"

#include "engine/common/error.hpp"
#include "engine/device/cuda/cuda_device.hpp"
#include "engine/device/device_name.hpp"

namespace wingbeat::engine {
namespace {

constexpr int kMostThreadsPerBlock = 1024;
constexpr int kEmulatedArchitecture = 90;

}  // namespace

void check_block_fits(const DeviceSpec& spec, int threads, int shared_bytes) {
  if (threads < 1 || threads > kMostThreadsPerBlock) {
    reject("a block cannot have {} threads: use 1 to {}", threads, kMostThreadsPerBlock);
  }
  if (shared_bytes < 0 || shared_bytes > spec.shared_bytes_per_block) {
    reject("a block cannot have {} bytes of shared memory: this device allows {}", shared_bytes,
           spec.shared_bytes_per_block);
  }
}

std::shared_ptr<Device> open_device(std::string_view name) {
  if (name == "emulator") return open_emulator(typical_card(kEmulatedArchitecture).spec, 0);
  return open_cuda(gpu_ordinal(name));
}

}  // namespace wingbeat::engine
