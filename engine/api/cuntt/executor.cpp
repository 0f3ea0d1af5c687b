#include "engine/api/cuntt/executor.hpp"

#include <array>

#include "engine/common/clock.hpp"
#include "engine/device/cuda/nvrtc.hpp"
#include "engine/runtime/deploy/manifest.hpp"

namespace cuntt::detail {
namespace {

constexpr uintptr_t kWorkspaceAlignment = 16;

template <class Work>
double milliseconds_of(const Work& work) {
  const auto start = engine::Clock::now();
  work();
  return engine::seconds_since(start) * 1e3;
}

// That makes the request unsupported, whereas a missing NVRTC or cache entry is the machine's failure.
bool lacks_its_core(const std::string& mapping) {
  return mapping.find("cufftdx") != std::string::npos &&
         (device_name() == "emulator" || engine::lacks_cufftdx_headers());
}

}  // namespace

OwnWorkspace::OwnWorkspace(engine::Device& device, size_t bytes, bool is_on_gpu) : memory_(device.allocate(bytes)) {
  if (!is_on_gpu) return;
  context_ = engine::choose_context(std::nullopt);
  const engine::SetupScope scope(context_);
  last_use_ = engine::make_event(context_, CU_EVENT_DISABLE_TIMING);
}

void OwnWorkspace::use(void* stream, const std::function<void()>& enqueue) const {
  if (!last_use_) return enqueue();
  constexpr const char* kAction = "order the uses of the plan's workspace";
  const engine::Driver& driver = *context_.driver;
  auto* const handle = static_cast<CUstream>(stream);
  const engine::StreamScope scope(context_, handle);
  if (const engine::Capture capture{driver, handle}) {
    capture.keep(memory_);
    return enqueue();
  }
  unsigned long long id = 0;
  driver.check(driver.cuStreamGetId(handle, &id), kAction);
  if (last_stream_id_.value_or(id) != id) driver.check(driver.cuStreamWaitEvent(handle, last_use_.get(), 0), kAction);
  enqueue();
  // Now, since the stream may have been destroyed by the next use.
  driver.check(driver.cuEventRecord(last_use_.get(), handle), kAction);
  last_stream_id_ = id;
}

std::string device_name() {
  std::string name = engine::default_device();
  if (name != "cuda" && name != "emulator")
    reject("WINGBEAT_DEVICE is '{}', and cuntt's plans are for the current GPU: use cuda or emulator", name);
  return name;
}

Executor::Executor(const std::string& problem_text) : problem_(engine::parse_problem(problem_text)) {
  problem = to_text(problem_);
  device_ = engine::open_device(device_name());
  selection.target = fmt::format("sm_{}", spec().architecture);
}

void Executor::load(std::string_view backend, const std::string& mapping_text) {
  try {
    plan_.emplace(engine::recorded_plan(device_, problem_, {mapping_text}));
  } catch (const engine::Error& error) {
    if (error.fault() == engine::Fault::unavailable && lacks_its_core(mapping_text))
      reject("the cufftdx cores are unavailable: {}", error.what());
    if (error.fault() != engine::Fault::bad_request || mapping_text.empty()) throw;
    reject("{} cannot run '{}' as {}: {}", backend, problem, mapping_text, error.what());
  }
  const engine::MappingOrigin origin = blueprint().origin;
  mapping = blueprint().mapping;
  selection.automatic = mapping_text.empty();
  selection.calibrated = origin == engine::MappingOrigin::calibration || origin == engine::MappingOrigin::tuning;
  selection.implementation = fmt::format("{}: {}", backend, mapping);
  selection.confidence = name_of(origin);
  selection.reason = blueprint().reason;
  selection.predicted_kernel_ms = blueprint().predicted_seconds * 1e3;
}

void Executor::load_cufft(const ButterflyConfig& config) {
  if (device_name() == "emulator") reject("the backend cufft needs a GPU, and the device is the emulator");
  cufft_.emplace(config);
  if (config.inverse && config.normalize_inverse) {
    plan_.emplace(engine::recorded_plan(device_, engine::parse_problem(scaling_text(config)), {}));
  }
  selection.implementation = butterfly_backend_name(config.backend);
  selection.confidence = name_of(engine::MappingOrigin::explicit_text);
  selection.reason = engine::Choice{}.reason;
}

void Executor::allocate_workspace() {
  if (workspace_size() > 0) own_workspace_.emplace(*device_, workspace_size(), device_name() != "emulator");
}

void Executor::set_workspace(void* workspace, size_t bytes) {
  if (workspace != nullptr && bytes < workspace_size()) {
    reject("the workspace has {} bytes, and this plan needs {}", bytes, workspace_size());
  }
  if (reinterpret_cast<uintptr_t>(workspace) % kWorkspaceAlignment != 0) {
    reject("the workspace must be aligned to {} bytes", kWorkspaceAlignment);
  }
  bound_workspace_ = workspace;
}

void Executor::enqueue(const void* input, void* output, void* on_stream) const {
  if (input == nullptr || output == nullptr) reject("the input and output pointers must not be null");
  if ((input == output) != problem_.in_place) {
    reject("this plan is {}", problem_.in_place ? "in place: pass one pointer as both input and output"
                                                : "out of place: pass separate arrays as input and output");
  }
  if (workspace_size() > 0 && workspace() == nullptr) {
    throw std::logic_error(fmt::format("no workspace is bound: call set_workspace with {} bytes", workspace_size()));
  }
  if (!uses_own_workspace()) return launch(input, output, on_stream);
  const auto work = [&] { launch(input, output, on_stream); };
  own_workspace_->use(on_stream, std::cref(work));
}

void Executor::launch(const void* input, void* output, void* on_stream) const {
  if (!cufft_) return plan_->execute(input, output, workspace(), workspace_size(), on_stream);
  cufft_->execute(input, output, workspace(), on_stream);
  if (plan_) plan_->execute(output, output, nullptr, 0, on_stream);
}

Milliseconds Executor::run(const void* input, void* output, uint32_t warmup, uint32_t repeat) const {
  if (repeat == 0) reject("repeat must be positive");
  const std::span source(static_cast<const std::byte*>(input), data_size());
  const std::span result(static_cast<std::byte*>(output), data_size());
  const engine::DeviceMemory from = device_->allocate(data_size());
  const engine::DeviceMemory to = problem_.in_place ? from : device_->allocate(data_size());
  if (engine::spans_of(problem_).output.has_gaps && !problem_.in_place) device_->upload(to.get(), result);
  device_->synchronise(stream);  // Work that is under way there may be using the workspace.

  const std::unique_ptr<engine::TimedStream> clock = device_->open_timed_stream();
  const auto runs = [&](uint32_t count) -> engine::TimedStream::Work {
    return [&, count] {
      if (count > 0) enqueue(from.get(), to.get(), clock->handle());
      for (uint32_t run = 1; run < count; ++run) launch(from.get(), to.get(), clock->handle());
    };
  };
  Milliseconds times;
  times.upload = milliseconds_of([&] { device_->upload(from.get(), source); });
  times.kernel = clock->time(std::array{runs(warmup), runs(repeat)}).back() * 1e3 / repeat;
  if (problem_.in_place && (warmup > 0 || repeat > 1)) {
    device_->upload(from.get(), source);
    clock->time(std::array{runs(1)});
  }
  times.download = milliseconds_of([&] { device_->download(result, to.get()); });
  return times;
}

}  // namespace cuntt::detail
