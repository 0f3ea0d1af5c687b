// The workspace that a plan allocates for itself.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/api/cuntt/checks.hpp"
#include "engine/device/cuda/context.hpp"
#include "engine/device/device.hpp"

namespace cuntt::detail {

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

}  // namespace cuntt::detail
