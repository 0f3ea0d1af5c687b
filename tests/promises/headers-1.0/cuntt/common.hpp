#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#define CUNTT_API __attribute__((visibility("default")))
struct CUstream_st;
using cudaStream_t = CUstream_st*;
namespace cuntt {
enum class ComputeUnit { Auto, Radix2, Radix4, Radix8 };
enum class StageHandoff { Atomic, NamedBarrier };
CUNTT_API const char* compute_unit_name(ComputeUnit value) noexcept;
CUNTT_API ComputeUnit parse_compute_unit(const std::string& name);
CUNTT_API const char* stage_handoff_name(StageHandoff value) noexcept;
CUNTT_API StageHandoff parse_stage_handoff(const std::string& name);
struct SelectionInfo {
  bool automatic = false;
  bool calibrated = false;
  std::string target;
  std::string implementation;
  std::string confidence;
  std::string reason;
  double predicted_kernel_ms = 0;
};
struct DeviceInfo {
  int device_id = 0;
  std::string name;
  int compute_major = 0;
  int compute_minor = 0;
  std::size_t global_memory_bytes = 0;
  int multiprocessors = 0;
};
CUNTT_API DeviceInfo current_device_info();
namespace detail {
class Executor;
class CUNTT_API PlanBase {
 public:
  const SelectionInfo& selection() const;
  std::size_t data_size() const;
  std::size_t workspace_size() const;
  void set_stream(cudaStream_t stream);
  cudaStream_t stream() const;
  void set_workspace(void* workspace, std::size_t bytes);
  void* workspace() const;
  const std::string& problem() const;
  const std::string& mapping() const;
 protected:
  PlanBase();
  PlanBase(PlanBase&& other) noexcept;
  PlanBase& operator=(PlanBase&& other) noexcept;
  ~PlanBase();
  [[gnu::visibility("hidden")]] void adopt(std::unique_ptr<Executor> executor);
  [[gnu::visibility("hidden")]] Executor& executor() const;
 private:
  std::unique_ptr<Executor> executor_;
};
}
}
