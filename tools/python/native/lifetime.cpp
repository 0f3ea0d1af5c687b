#include "tools/python/native/lifetime.hpp"

#include "tools/python/native/bindings.hpp"

namespace wingbeat::python {
namespace {

// The driver's own thread reports a graph's end, and may call neither CUDA nor Python. So it asks Python's main thread
// to give the graph's arrays back.
class SweepRequests {
 public:
  void send() {
    const std::lock_guard lock(mutex_);
    if (!is_closed_ && !is_pending_.exchange(true) && Py_AddPendingCall(serve, this) != 0) is_pending_ = false;
  }
  // Before the interpreter shuts down.
  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }

 private:
  static int serve(void* requests) {
    static_cast<SweepRequests*>(requests)->is_pending_ = false;
    retired_arrays().sweep();
    return 0;
  }

  std::mutex mutex_;
  bool is_closed_ = false;
  std::atomic<bool> is_pending_ = false;
};

// This and the lists of the retired are never destroyed, since graphs may outlive static objects.
SweepRequests& sweep_requests() {
  static auto* const instance = new SweepRequests;
  return *instance;
}

// A reference that a thread may drop without holding the GIL.
std::shared_ptr<void> shared(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            const nb::gil_scoped_acquire gil;
            nb::handle(held).dec_ref();
          }};
}

// The number of the capture that a stream is in, else 0.
cuuint64_t capture_number(uintptr_t stream, int gpu) {
  if (is_legacy(stream_at(stream))) return 0;
  const InContext scope(context_for(gpu));
  const Capture capture = capture_on(stream_at(stream));
  return capture.status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? capture.number : 0;
}

void note_use(const Lease& array, uintptr_t stream) {
  if (array.lifetime().note_use(stream_at(stream)) != Lifetime::Use::unknown) return;
  Driver::get().check(Driver::get().cuStreamSynchronize(stream_at(stream)), "wait for the array's stream");
}

size_t sweep_all(bool waits) {
  retired_arrays().sweep(waits);
  return retired_plans().sweep(waits);
}

}  // namespace

Lifetime::Use Lifetime::note_use(CUstream stream) {
  const InContext scope(context_for(gpu_));
  const Capture capture = capture_on(stream);
  if (capture.status == CU_STREAM_CAPTURE_STATUS_NONE) return mark(stream) ? Use::followed : Use::unknown;
  if (capture.status == CU_STREAM_CAPTURE_STATUS_ACTIVE) attach_to(capture.graph);
  return Use::captured;
}

bool Lifetime::mark(CUstream stream) {
  if (primary_.handle == nullptr) return false;
  const Driver& driver = Driver::get();
  unsigned long long number = 0;
  driver.check(driver.cuStreamGetId(stream, &number), "query the stream");
  const std::lock_guard lock(mutex_);
  auto found = latest_work_.find(number);
  if (found == latest_work_.end()) {
    const InContext scope(primary_);
    // Only now and then, or streams that take turns would keep losing their events.
    constexpr size_t kStreamsBetweenCleanups = 64;
    if ((latest_work_.size() + 1) % kStreamsBetweenCleanups == 0) forget_finished_work(false);
    CUevent event = nullptr;
    driver.check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "make an event");
    found = latest_work_.emplace(number, event).first;
  }
  return driver.cuEventRecord(found->second, stream) == CUDA_SUCCESS;
}

// The driver releases a user object once the graph, its copies and their launches are all gone.
void Lifetime::attach_to(CUgraph graph) {
  const Driver& driver = Driver::get();
  const CUhostFn release = [](void* count) {
    --*static_cast<std::atomic<int>*>(count);
    sweep_requests().send();
  };
  CUuserObject reference = nullptr;
  ++graphs_;
  driver.check(driver.cuUserObjectCreate(&reference, &graphs_, release, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
               "tie memory to the graph");
  driver.check(driver.cuGraphRetainUserObject(graph, reference, 1, CU_GRAPH_USER_OBJECT_MOVE),
               "tie memory to the graph");
}

void Lifetime::forget_finished_work(bool waits) {
  const Driver& driver = Driver::get();
  const BesideCaptures relaxed;
  std::erase_if(latest_work_, [&](const auto& work) {
    if ((waits ? driver.cuEventSynchronize : driver.cuEventQuery)(work.second) == CUDA_ERROR_NOT_READY) return false;
    driver.cuEventDestroy(work.second);
    return true;
  });
}

bool Lifetime::is_over(bool waits) noexcept {
  if (graphs_ != 0) return false;
  try {
    if (!used_default_stream_ && latest_work_.empty()) return true;
    // A reset takes all streams and events with it.
    if (primary_.handle == nullptr || primary_context(gpu_).number != primary_.number) return true;
    const InContext scope(primary_);
    if (used_default_stream_) {
      // This fails, harmlessly, while a stream that waits for the default one is being captured.
      CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
      if (Driver::get().cuStreamIsCapturing(nullptr, &status) != CUDA_SUCCESS) return false;
      mark(nullptr);
      used_default_stream_ = false;
    }
    forget_finished_work(waits);
    return latest_work_.empty();
  } catch (const std::exception&) {
    return false;  // As after a fork, where the context is not ours to change.
  }
}

void Retired::add(std::unique_ptr<Lifetime> lifetime) {
  {
    const std::lock_guard lock(mutex_);
    lifetimes_.push_back(std::move(lifetime));
  }
  sweep();
}

size_t Retired::sweep(bool waits) {
  // Destroyed after the lock is released, since that may take the GIL and run Python's code.
  std::list<std::unique_ptr<Lifetime>> over;
  const std::lock_guard lock(mutex_);
  for (auto next = lifetimes_.begin(); next != lifetimes_.end();) {
    const auto lifetime = next++;
    if ((*lifetime)->is_over(waits)) over.splice(over.end(), lifetimes_, lifetime);
  }
  return lifetimes_.size();
}

Retired& retired_plans() {
  static auto* const instance = new Retired;
  return *instance;
}

Retired& retired_arrays() {
  static auto* const instance = new Retired;
  return *instance;
}

void bind_lifetimes(nb::module_& module) {
  nb::class_<Lease>(module, "Lease")
      .def("__init__",
           [](Lease* self, nb::handle held, int gpu) { new (self) Lease(retired_arrays(), shared(held), gpu); })
      .def("note_use", note_use, WithoutGil());
  module.def("capture_number", capture_number);
  module.def("sweep", sweep_all, WithoutGil());
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { sweep_requests().close(); }));
}

}  // namespace wingbeat::python
