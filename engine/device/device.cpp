#include "engine/device/device.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cache/directory.hpp"
#include "engine/common/error.hpp"
#include "engine/device/cuda/driver.hpp"
#include "engine/device/cuda/nvrtc.hpp"
#include "engine/device/emulator/host_compiler.hpp"

namespace wingbeat::engine {
namespace {

// It suits both compilers, and shows that they find the embedded headers.
constexpr const char* kProbeKernel = R"(#include "codelets/hardware.hpp"
WB_KERNEL(1, 1, int) {}
)";

constexpr int kMostThreadsPerBlock = 1024;
constexpr int kEmulatedArchitecture = 90;

// `look` says what it found, or throws why not.
template <class Look>
Finding examine(const char* topic, const char* advice, Look look) {
  try {
    return {topic, true, look(), ""};
  } catch (const std::exception& error) {
    return {topic, false, error.what(), advice};
  }
}

// Compiles past the cache, so that a hit hides nothing and nothing is left behind.
std::string look_at_gpu(int ordinal, bool have_nvrtc) {
  const auto [name, spec] = describe_gpu(ordinal);
  if (have_nvrtc) cubin_recipe({"probe", kProbeKernel}, spec.architecture).compile();
  return fmt::format("cuda:{} is {}: sm_{}, {} SMs, {} MiB of L2", ordinal, name, spec.architecture, spec.sm_count,
                     spec.l2_bytes >> 20);
}

void examine_gpus(bool have_nvrtc, std::vector<Finding>& findings) {
  int count = 0;
  const Finding any = examine("GPU", "Check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES shows it.", [&] {
    count = Driver::started().gpu_count();
    if (count == 0) fail(Fault::unavailable, "the driver sees no GPU");
    return "";
  });
  if (!any.ok) findings.push_back(any);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    findings.push_back(examine("GPU", "Use a GPU of sm_75 or newer, and an NVRTC that knows it.",
                               [&] { return look_at_gpu(ordinal, have_nvrtc); }));
  }
}

std::string look_at_cache() {
  const cache::Settings settings = cache::settings_from_environment();
  if (!settings.complaint.empty()) fail(Fault::unavailable, "{}", settings.complaint);
  if (settings.mode == cache::Mode::off) return "off, so every plan compiles its kernels";
  const bool writes = settings.mode == cache::Mode::readwrite;
  // A cache that is written makes its own directory, so then the nearest one that exists decides.
  std::filesystem::path nearest = std::filesystem::absolute(settings.directory);
  while (writes && !std::filesystem::exists(nearest)) nearest = nearest.parent_path();
  if (access((nearest / ".").c_str(), writes ? W_OK | X_OK : X_OK) != 0) {
    const std::string reason = std::generic_category().message(errno);
    fail(Fault::unavailable, "cannot {} {}: {}", writes ? "write" : "read", settings.directory.string(), reason);
  }
  const std::vector<cache::Listing> entries = cache::list_entries(settings.directory);
  if (settings.mode == cache::Mode::frozen && entries.empty()) {
    fail(Fault::unavailable, "{} is frozen and empty, so every plan fails: run 'wingbeat warm'",
         settings.directory.string());
  }
  return fmt::format("{} ({}): {} entries, {}, limit {}", settings.directory.string(), cache::name_of(settings.mode),
                     entries.size(), cache::size_text(cache::total_bytes(entries)), cache::size_text(settings.limit));
}

std::string look_at_host_compiler() {
  const KernelSource probe{"probe", kProbeKernel};
  const Recipe recipe = host_recipe(probe);
  open_host_binary(recipe.compile());
  return recipe.compiler_version();
}

}  // namespace

void check_block_fits(const DeviceSpec& spec, int threads, int shared_bytes, int cluster) {
  if (cluster < 1 || cluster > spec.largest_cluster) {
    reject("a cluster cannot have {} blocks: this device allows {}", cluster, spec.largest_cluster);
  }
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

std::vector<Finding> diagnose() {
  const Finding driver = examine("driver", "Install NVIDIA's driver. Without it only the emulator runs transforms.",
                                 [] { return "supports " + Driver::loaded().version(); });
  const Finding nvrtc = examine("NVRTC", "Install NVRTC. Without it a GPU runs only kernels that are already cached.",
                                [] { return fmt::format("{} at {}", nvrtc_version(), nvrtc_path()); });
  std::vector<Finding> findings{driver, nvrtc};
  if (driver.ok) {
    examine_gpus(nvrtc.ok, findings);
  } else {
    findings.push_back({"GPU", false, "none can be seen without the driver", "Install the driver first."});
  }
  findings.push_back(
      examine("cache", "Check WINGBEAT_CACHE_DIR, WINGBEAT_CACHE and WINGBEAT_CACHE_LIMIT.", look_at_cache));
  findings.push_back(examine("emulator", "Install g++ or clang++, or set WINGBEAT_HOST_CXX. A GPU does not need it.",
                             look_at_host_compiler));
  return findings;
}

}  // namespace wingbeat::engine
