// What a plan of either kind holds: the engine's plan or cuFFT's, and the stream and workspace that are bound.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/api/cuntt/design.hpp"
#include "engine/device/cuda/context.hpp"
#include "engine/runtime/plan.hpp"

namespace cuntt::detail {

// NVIDIA's cuFFT, opened on first use.

// An unscaled complex transform in the current context, with the caller's workspace.
class CufftPlan {
 public:
  // The configuration's workload is resolved, and is an Fft in Fp32 or Fp64.
  explicit CufftPlan(const ButterflyConfig& config);
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;

  size_t workspace_bytes() const { return workspace_bytes_; }
  void execute(const void* input, void* output, void* workspace, void* stream) const;

 private:
  engine::Context context_;
  std::shared_ptr<const int> handle_;
  bool is_double_;
  bool is_inverse_;
  size_t workspace_bytes_ = 0;
};

// The workspace that a plan allocates for itself.

// The caller does not see it, and so cannot be asked to order the work that shares it or to keep it alive.
class OwnWorkspace {
 public:
  OwnWorkspace(engine::Device& device, size_t bytes, bool is_on_gpu);

  void* get() const { return memory_.get(); }

  // `enqueue` puts work on `stream`. It runs after the last such work, and a graph that captures it keeps the memory.
  void use(void* stream, const std::function<void()>& enqueue) const;

 private:
  engine::DeviceMemory memory_;
  engine::Context context_;
  std::shared_ptr<CUevent_st> last_use_;  // Null on the emulator.
  mutable std::optional<unsigned long long> last_stream_id_;
};

// WINGBEAT_DEVICE: "emulator", or "cuda" for the current GPU.
std::string device_name();

struct Milliseconds {
  double upload = 0;
  double kernel = 0;
  double download = 0;
};

class Executor {
 public:
  explicit Executor(const std::string& problem_text);

  const engine::DeviceSpec& spec() const { return device_->spec(); }
  const engine::Blueprint& blueprint() const { return plan_->blueprint(); }

  // One of these two follows construction. An empty `mapping_text` leaves the choice to the planner.
  void load(std::string_view backend, const std::string& mapping_text);
  void load_cufft(const ButterflyConfig& config);

  size_t data_size() const { return byte_span(problem_, engine::Side::input).size; }
  size_t workspace_size() const { return cufft_ ? cufft_->workspace_bytes() : blueprint().workspace_bytes; }
  void allocate_workspace();
  void set_workspace(void* workspace, size_t bytes);
  void* workspace() const { return uses_own_workspace() ? own_workspace_->get() : bound_workspace_; }

  void enqueue(const void* input, void* output, void* on_stream) const;

  // Both hold data_size() bytes of host memory. Out of place, the gaps in `output` keep their values.
  Milliseconds run(const void* input, void* output, uint32_t warmup, uint32_t repeat) const;

  std::string problem;
  std::string mapping;
  SelectionInfo selection;
  cudaStream_t stream = nullptr;

 private:
  bool uses_own_workspace() const { return own_workspace_ && bound_workspace_ == nullptr; }
  void launch(const void* input, void* output, void* on_stream) const;

  engine::Problem problem_;
  std::shared_ptr<engine::Device> device_;
  std::optional<CufftPlan> cufft_;
  std::optional<engine::Plan> plan_;  // Beside cuFFT, it scales the result.
  std::optional<OwnWorkspace> own_workspace_;
  void* bound_workspace_ = nullptr;
};

}  // namespace cuntt::detail
