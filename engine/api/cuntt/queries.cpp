// What the device is, and what each backend can do.
#include "cuntt/butterfly.hpp"
#include "engine/api/cuntt/executor.hpp"
#include "engine/device/cuda/context.hpp"
#include "engine/device/cuda/nvrtc.hpp"

namespace cuntt {

using namespace detail;

DeviceInfo current_device_info() {
  return with_standard_errors([] {
    const std::shared_ptr<engine::Device> device = engine::open_device(device_name());
    const engine::DeviceSpec& spec = device->spec();
    DeviceInfo info{
        0, device->name(), spec.architecture / 10, spec.architecture % 10, device->free_bytes(), spec.sm_count};
    if (device_name() == "emulator") return info;
    const engine::Context context = engine::choose_context(std::nullopt);
    info.global_memory_bytes = engine::memory_of(context).total_bytes;
    info.device_id = context.gpu;
    return info;
  });
}

std::vector<ButterflyCapability> butterfly_capabilities() {
  const std::string obstacle = engine::why_no_cufftdx();
  const std::string cufftdx = obstacle.empty() ? "available" : "unavailable (" + obstacle + ")";
  const auto general = [&](ButterflyBackend backend, uint32_t least, uint32_t most, const char* constraint) {
    ButterflyCapability c{.backend = backend, .min_log_n = least, .max_log_n = most, .constraint = constraint};
    c.fp32 = c.fp64 = c.in_place = c.strided_layout = true;
    if (backend == ButterflyBackend::CuFft) return c;
    c.radix2 = c.radix4 = c.radix8 = c.fft_four_mul = c.fft_gauss3 = c.uint32 = true;
    c.fft_thread_dft8 = c.fft_cta_dft8 = c.fft_wmma_dft8 = c.fp16_fp32 = true;
    c.warp_register = backend != ButterflyBackend::StagePipeline;
    if (backend == ButterflyBackend::TemporalTile || backend == ButterflyBackend::OnlineReorder) {
      c.constraint += "; the cufftdx cores are " + cufftdx;
    }
    c.constraint += "; turbofft-generated is unavailable";
    return c;
  };
  return {
      general(ButterflyBackend::TemporalTile, 1, 15, "a transform must fit one block's registers and shared memory"),
      general(ButterflyBackend::Hierarchical, 1, kMaxLogN, "2^local_stages elements must fit one block"),
      general(ButterflyBackend::OnlineReorder, 2, kMaxLogN, "each pass's tile must fit one block"),
      general(ButterflyBackend::WarpHybrid, 1, 15, "as temporal-tile, with whole warps and 11 warp_stages at most"),
      general(ButterflyBackend::StagePipeline, 1, kMaxLogN, "stage_space is at most 8, and divides pipeline_warps"),
      general(ButterflyBackend::CuFft, 1, kMaxLogN, "fft only; it needs a GPU and libcufft")};
}

}  // namespace cuntt
