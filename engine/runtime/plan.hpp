// A blueprint with its kernels loaded and its tables on the device. Immutable, so any thread may execute it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "engine/device/device.hpp"
#include "engine/runtime/blueprint.hpp"

namespace wingbeat::engine {

class Plan {
 public:
  // The blueprint must have been made for `device->spec()`.
  Plan(std::shared_ptr<Device> device, Blueprint blueprint);

  // Checks the arguments (null, alignment, overlap, workspace size), then enqueues. The pointers address index zero.
  void execute(const void* input, void* output, void* workspace, size_t workspace_bytes, void* stream) const;

  const Blueprint& blueprint() const { return blueprint_; }
  Device& device() const { return *device_; }

  // The most that any of the plan's kernels uses.
  KernelResources resources() const;
  // The part of construction that went into computing and uploading tables.
  double table_seconds() const { return table_seconds_; }

 private:
  void check_buffers(const void* input, const void* output, const void* workspace, size_t workspace_bytes) const;

  std::shared_ptr<Device> device_;
  Blueprint blueprint_;
  ByteSpan input_span_;
  ByteSpan output_span_;
  bool is_dense_;  // Neither side has gaps.
  std::vector<std::unique_ptr<Kernel>> kernels_;
  DeviceMemory tables_;
  double table_seconds_ = 0;
};

}  // namespace wingbeat::engine
