#include "engine/api/cuntt/own_workspace.hpp"

#include "engine/device/cuda/stream_scope.hpp"

namespace cuntt::detail {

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

}  // namespace cuntt::detail
