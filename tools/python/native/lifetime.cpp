#include "tools/python/native/lifetime.hpp"

#include <list>

namespace wingbeat::python {
namespace {

struct Retired {
  std::mutex mutex;
  std::list<std::unique_ptr<Lifetime>> plans;
};

// Never destroyed: graphs may outlive static objects.
Retired& retired() {
  static auto* const instance = new Retired;
  return *instance;
}

}  // namespace

void Lifetime::note_use(CUstream stream) {
  // The default stream is never captured or destroyed, so its mark can wait until the plan retires.
  if (stream == nullptr || stream == CU_STREAM_LEGACY) {
    used_default_stream_.store(true, std::memory_order_relaxed);
    return;
  }
  const Driver& driver = Driver::get();
  const InContext scope(context_);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  driver.check(driver.get_capture_info(stream, &status, nullptr, &graph, nullptr, nullptr), "query the stream");
  if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE) attach_to(graph);
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) mark(stream);
}

void Lifetime::mark(CUstream stream) {
  const Driver& driver = Driver::get();
  unsigned long long number = 0;
  driver.check(driver.cuStreamGetId(stream, &number), "query the stream");
  const std::lock_guard lock(mutex_);
  auto found = latest_work_.find(number);
  if (found == latest_work_.end()) {
    // Only now and then, or streams that take turns would keep losing their events.
    constexpr size_t kStreamsBetweenCleanups = 64;
    if ((latest_work_.size() + 1) % kStreamsBetweenCleanups == 0) forget_finished_work();
    CUevent event = nullptr;
    driver.check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "make an event");
    found = latest_work_.emplace(number, event).first;
  }
  driver.check(driver.cuEventRecord(found->second, stream), "record an event");
}

// The driver releases a user object once the graph, its copies and their launches are all gone.
void Lifetime::attach_to(CUgraph graph) {
  const Driver& driver = Driver::get();
  const CUhostFn release = [](void* count) { --*static_cast<std::atomic<int>*>(count); };
  CUuserObject reference = nullptr;
  ++graphs_;
  driver.check(driver.cuUserObjectCreate(&reference, &graphs_, release, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
               "tie the plan to the graph");
  driver.check(driver.cuGraphRetainUserObject(graph, reference, 1, CU_GRAPH_USER_OBJECT_MOVE),
               "tie the plan to the graph");
}

void Lifetime::forget_finished_work() {
  const Driver& driver = Driver::get();
  const BesideCaptures relaxed;
  std::erase_if(latest_work_, [&](const auto& work) {
    if (driver.cuEventQuery(work.second) == CUDA_ERROR_NOT_READY) return false;
    driver.cuEventDestroy(work.second);
    return true;
  });
}

bool Lifetime::is_over() noexcept {
  try {
    const InContext scope(context_);
    if (used_default_stream_) {
      // This fails, harmlessly, while a stream that waits for the default one is being captured.
      CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
      if (Driver::get().cuStreamIsCapturing(nullptr, &status) != CUDA_SUCCESS) return false;
      mark(nullptr);
      used_default_stream_ = false;
    }
    forget_finished_work();
    return latest_work_.empty() && graphs_ == 0;
  } catch (const std::exception&) {
    return false;  // As after a fork, where the context is not ours to change.
  }
}

void Lifetime::retire(std::unique_ptr<Lifetime> lifetime) {
  {
    const std::lock_guard lock(retired().mutex);
    retired().plans.push_back(std::move(lifetime));
  }
  sweep();
}

size_t Lifetime::sweep() {
  const std::lock_guard lock(retired().mutex);
  retired().plans.remove_if([](const std::unique_ptr<Lifetime>& plan) { return plan->is_over(); });
  return retired().plans.size();
}

}  // namespace wingbeat::python
