// NVIDIA's cuFFT, opened on first use.
#pragma once

#include "cuntt/butterfly_config.hpp"
#include "engine/api/cuntt/checks.hpp"
#include "engine/device/cuda/context.hpp"

namespace cuntt::detail {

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

}  // namespace cuntt::detail
