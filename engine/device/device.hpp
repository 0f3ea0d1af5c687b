// Where kernels run: a CUDA GPU, or the emulator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/common/device_spec.hpp"
#include "engine/common/kernel_source.hpp"

namespace wingbeat::engine {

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

struct Launch {
  const Kernel* kernel = nullptr;
  uint32_t blocks = 0;
  const void* argument = nullptr;  // The kernel's one struct.
};

// One execution of a plan: `zeroed` is cleared, then the launches run in order, all on `stream`.
struct Submission {
  std::span<const Region> regions;
  std::span<std::byte> zeroed;
  std::span<const Launch> launches;
  void* stream = nullptr;
  std::span<const DeviceMemory> kept{};  // A graph that captures the work keeps these alive, and the kernels.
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

  // Compiles through the cache. All shared memory is dynamic.
  virtual std::unique_ptr<Kernel> load(const KernelSource& source, int threads, int shared_bytes) = 0;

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

// Rejects a block that has more threads or shared memory than `spec` allows.
void check_block_fits(const DeviceSpec& spec, int threads, int shared_bytes);

// "cuda" (the current context, else the first GPU's primary one), "cuda:N" or "emulator".
std::shared_ptr<Device> open_device(std::string_view name);

// `seed` orders threads and blocks. A small spec brings multi-pass plans down to small lengths.
std::shared_ptr<Device> open_emulator(const DeviceSpec& spec, uint64_t seed);

}  // namespace wingbeat::engine
