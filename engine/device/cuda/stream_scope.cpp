#include "engine/device/cuda/stream_scope.hpp"

#include <atomic>
#include <tuple>
#include <utility>

#include "engine/common/error.hpp"

namespace wingbeat::engine {
namespace {

bool is_default(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

// Makes the default stream of `later` wait for what is now on that of `earlier`.
void join(const Driver& driver, CUstream stream, CUcontext earlier, CUcontext later) {
  constexpr const char* kAction = "order the default streams of two contexts";
  const ContextScope recording(driver, earlier);
  CUevent event = nullptr;
  driver.check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), kAction);
  const std::unique_ptr<CUevent_st, decltype(driver.cuEventDestroy)> owner(event, driver.cuEventDestroy);
  driver.check(driver.cuEventRecord(event, stream), kAction);
  const ContextScope waiting(driver, later);
  driver.check(driver.cuStreamWaitEvent(stream, event, 0), kAction);
}

struct Kept {
  std::shared_ptr<const void> object;
  Kept* next = nullptr;
};

// A list of those whose graphs have ended. It needs no lock and no destructor, so the driver may add to it at exit.
std::atomic<Kept*> ended = nullptr;

void note_end_of_graph(void* pointer) {
  auto* const kept = static_cast<Kept*>(pointer);
  kept->next = ended.load();
  while (!ended.compare_exchange_weak(kept->next, kept)) continue;
}

}  // namespace

StreamScope::StreamScope(const Context& context, CUstream stream) : context_(context), stream_(stream) {
  CUcontext const own = existing_handle(context);
  const Driver& driver = *context.driver;
  if (!is_default(stream)) {
    inside_.emplace(driver, own);
    if (can_run_on(context, stream)) return;
    reject("the stream is of another CUDA context than the plan: make the plan while the stream's context is current");
  }
  CUcontext const current = current_context(driver);
  if (current == own || (current != nullptr && can_run_on(context, stream))) return;
  const bool is_captured = current != nullptr && Capture(driver, stream);
  inside_.emplace(driver, own);
  if (current == nullptr) return;
  if (is_captured || Capture(driver, stream)) {
    reject(
        "a default stream cannot be captured while another CUDA context than the plan's is current: make the "
        "plan's current, or pass a stream of it");
  }
  join(driver, stream, current, own);
  joined_ = current;
}

StreamScope::~StreamScope() {
  if (joined_ == nullptr) return;
  try {
    join(*context_.driver, stream_, context_.handle, joined_);
  } catch (const std::exception&) {
    context_.driver->cuStreamSynchronize(stream_);  // That orders them too, and needs no event.
  }
}

Capture::Capture(const Driver& driver, CUstream stream) : driver_(driver) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  driver.check(driver.cuStreamGetCaptureInfo_v2(stream, &status, nullptr, &graph, nullptr, nullptr), "use the stream");
  if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE) graph_ = graph;
}

void Capture::keep(std::shared_ptr<const void> object) const {
  constexpr const char* kAction = "tie a plan to the graph that captures it";
  if (!object) return;
  auto kept = std::make_unique<Kept>(Kept{std::move(object)});
  CUuserObject reference = nullptr;
  driver_.check(
      driver_.cuUserObjectCreate(&reference, kept.get(), note_end_of_graph, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
      kAction);
  std::ignore = kept.release();
  const CUresult result = driver_.cuGraphRetainUserObject(graph_, reference, 1, 0);
  driver_.cuUserObjectRelease(reference, 1);
  driver_.check(result, kAction);
}

void release_what_graphs_kept() noexcept {
  for (Kept* kept = ended.exchange(nullptr); kept != nullptr;) delete std::exchange(kept, kept->next);
}

}  // namespace wingbeat::engine
