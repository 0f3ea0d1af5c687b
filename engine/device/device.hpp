// Where kernels run: a CUDA GPU, or the emulator.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/common/device_spec.hpp"
#include "engine/common/environment.hpp"
#include "engine/common/error.hpp"

namespace wingbeat::engine {

// Every kernel is `extern "C" wingbeat_kernel` and takes one struct by value.
inline constexpr const char* kKernelName = "wingbeat_kernel";

struct KernelSource {
  std::string label;  // Operator, shape and precision, as in "fft-1024x1024-f32". It names the cache file.
  std::string text;   // Includes nothing but "codelets/...".
  // If not zero, the kernel calls cuFFTDx, whose blocks are rows of this many threads.
  int cufftdx_threads = 0;
  int cluster = 1;  // The blocks in a cluster. A launch has whole ones.
  // If not zero, each block loops over the work, and a launch gets at most this many times the blocks that the device
  // holds at once.
  int waves = 0;
  // Every thread begins with `await_earlier_work`, so the launch may overlap the end of the one before.
  bool awaits_earlier_work = false;
  std::string binary;        // If another process compiled it. Then the cache is not consulted.
  std::string_view shipped;  // The same, if it came with the library.
  bool is_shared = false;    // Many plans use it, so a context loads it once. The label must then identify it.
};

// The label of an empty kernel. `Device::in_lull` waits for the GPU by unloading spare copies of it.
inline constexpr const char* kSpareLabel = "spare";

struct Recipe;

struct KernelResources {
  int registers = 0;
  int spilled_bytes = 0;  // Local memory per thread.
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual KernelResources resources() const = 0;

  std::string binary;  // As it was loaded, for handing on to another process.
};

// Frees on destruction, and keeps alive whatever it needs for that.
using DeviceMemory = std::shared_ptr<std::byte>;

// Memory that a submission may touch. The emulator reports any access outside these. Regions may overlap.
struct Region {
  const std::byte* first = nullptr;
  size_t size = 0;
  bool holds_data = false;  // Otherwise it must be written before it is read.
  bool writable = false;
};

// It has no defaults, so that an execution does not pay to clear an array of the most that there can be.
struct Launch {
  const Kernel* kernel;
  uint32_t blocks;
  const void* argument;  // The kernel's one struct.

  // One block runs by itself, even if the kernel has clusters.
  uint32_t cluster_of(uint32_t kernels_cluster) const { return blocks == 1 ? 1 : kernels_cluster; }
};

// One execution of a plan: `zeroed` is cleared, then the launches run in order, all on `stream`.
struct Submission {
  std::span<const Region> regions;
  std::span<std::byte> zeroed;
  std::span<const Launch> launches;
  void* stream = nullptr;
  std::span<const DeviceMemory> kept{};  // A graph that captures the work keeps these alive, and the kernels.
  const Launch* clearing = nullptr;  // If set, this can clear `zeroed`. Its kernel is also that of one of the launches.
};

// A stream that waits for no other, with a clock. It serves one thread at a time.
class TimedStream {
 public:
  using Work = std::function<void()>;  // Submits to `handle()`.

  virtual ~TimedStream() = default;
  virtual void* handle() const = 0;

  // The same work, replayed without the host's cost for each launch.
  virtual Work record(const Work& work) = 0;
  // Runs the pieces back to back, waits, and returns the seconds that each took.
  virtual std::vector<double> time(std::span<const Work> pieces) = 0;
};

// Every member may be called from any thread, whatever context is current there.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  virtual const DeviceSpec& spec() const = 0;
  // What it can run at all. If it was opened in a green context, `spec` has only the clusters that stay within that.
  virtual const DeviceSpec& whole_spec() const { return spec(); }

  // Compiles through the cache. All shared memory is dynamic.
  virtual std::unique_ptr<Kernel> load(const KernelSource& source, int threads, int shared_bytes) = 0;

  // How `load` would get the binary. It refers to `source` and to nothing of the device, which it may outlive.
  virtual Recipe recipe(const KernelSource& source) const = 0;
  virtual bool runs_cubins() const { return false; }

  // A GPU loads code only once all the work in its context has ended, and every stream stalls until then. So this first
  // waits until the context is idle, in a way that stalls none, and then calls `loads`. It gives up after a few waits
  // during which more work came, or once `is_patient` says no. It needs a shared kernel with the label kSpareLabel to
  // have been loaded.
  virtual void in_lull(const std::function<bool()>& /*is_patient*/, const std::function<void()>& loads) { loads(); }

  // Runs work that the application has not asked for just now, and keeps it from destroying the context meanwhile. It
  // needs that kernel too.
  virtual void visit(const std::function<void()>& work) { work(); }

  // The same for devices that can read each other's memory. 0 if that is not known.
  virtual uint64_t memory_id() const { return 0; }

  // False once the application has destroyed its context.
  virtual bool exists() const { return true; }
  virtual bool is_capturing(void* /*stream*/) const { return false; }

  // Only enqueues: it neither allocates device memory, locks nor synchronises on a GPU.
  virtual void submit(const Submission& submission) = 0;

  // Aligned to 256 bytes.
  virtual DeviceMemory allocate(size_t bytes) = 0;
  // Both copies are complete on return, and neither disturbs a stream capture on another stream.
  virtual void upload(std::byte* to, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, const std::byte* from) = 0;
  virtual void synchronise(void* stream) = 0;

  virtual std::unique_ptr<TimedStream> open_timed_stream() = 0;
  virtual size_t free_bytes() = 0;
};

// Rejects a block that has more threads or shared memory than `spec` allows, or is one of too large a cluster.
void check_block_fits(const DeviceSpec& spec, int threads, int shared_bytes, int cluster = 1);

// "cuda" (the current context, else the first GPU's primary one), "cuda:N" or "emulator".
std::shared_ptr<Device> open_device(std::string_view name);

// `seed` orders threads and blocks. A small spec brings multi-pass plans down to small lengths.
std::shared_ptr<Device> open_emulator(const DeviceSpec& spec, uint64_t seed);

// The device of a request that names none. The variable lets an unchanged program run on the emulator.
inline std::string default_device() { return environment_value("WINGBEAT_DEVICE").value_or("cuda"); }

// The N of "cuda:N", and nothing for "cuda".
inline std::optional<int> gpu_ordinal(std::string_view name, std::string_view other_names = "") {
  if (name == "cuda") return std::nullopt;
  if (constexpr std::string_view kPrefix = "cuda:"; name.starts_with(kPrefix)) {
    const char* const end = name.data() + name.size();
    int ordinal = 0;
    const auto [stop, error] = std::from_chars(name.data() + kPrefix.size(), end, ordinal);
    if (error == std::errc{} && stop == end && ordinal >= 0) return ordinal;
  }
  reject("'{}' is not a device: use cuda, {}cuda:N or emulator", name, other_names);
}

// Without an ordinal: the current context, else the first GPU's primary one.
std::shared_ptr<Device> open_cuda(std::optional<int> ordinal);

struct Gpu {
  std::string name;
  DeviceSpec spec;
};

// Makes no context.
Gpu describe_gpu(int ordinal);

// What this machine offers, for `wingbeat doctor`.
struct Finding {
  std::string topic;  // "driver", "NVRTC", "GPU" (one for each), "cache" or "emulator".
  bool ok = false;
  std::string found;
  std::string advice;  // What to do about it. Empty when `ok`.
};

// Whatever is missing or broken becomes a finding, never an exception.
std::vector<Finding> diagnose();

}  // namespace wingbeat::engine
