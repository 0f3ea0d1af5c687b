#include "engine/distributed/accelerator.hpp"

#include <algorithm>
#include <new>
#include <optional>

#include "engine/common/error.hpp"
#include "engine/device/cuda/context.hpp"
#include "engine/device/device.hpp"

namespace wingbeat::engine::distributed {
namespace {

class CudaAccelerator final : public Accelerator {
 public:
  explicit CudaAccelerator(const Context& context) : context_(context), driver_(*context.driver), calls_(driver_) {
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      driver_.check(driver_.cuDeviceGetAttribute(&value, which, context.gpu), "query the GPU");
      return value;
    };
    architecture_ = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                    attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    const SetupScope scope(context_);
    last_turn_ = make_event();
  }

  int architecture() const override { return architecture_; }
  std::shared_ptr<void> enter() const override { return std::make_shared<SetupScope>(context_); }

  Visit visit(wingbeat_stream stream) override {
    Visit visit(this, [](Accelerator* own) {
      static_cast<CudaAccelerator*>(own)->relaxed_.reset();
      static_cast<CudaAccelerator*>(own)->visiting_.reset();
    });
    visiting_.emplace(context_, stream);
    relaxed_.emplace(driver_);  // Polling an event would otherwise break any other stream's capture.
    return visit;
  }

  Memory allocate(int64_t bytes) const override {
    CUdeviceptr address = 0;
    driver_.check(driver_.cuMemAlloc(&address, std::max<int64_t>(bytes, 1)),
                  fmt::format("allocate {} bytes on the GPU", bytes).c_str());
    return owned(context_, reinterpret_cast<std::byte*>(address),
                 [release = driver_.cuMemFree, address](std::byte* /*memory*/) { return release(address); });
  }

  Memory allocate_pinned(int64_t bytes) const override {
    void* address = nullptr;
    if (calls_.cuMemHostAlloc(&address, std::max<int64_t>(bytes, 1), 0) != CUDA_SUCCESS) {
      fail(Fault::out_of_memory, "cannot pin {} bytes of host memory: use more nodes, or another transport", bytes);
    }
    return owned(context_, static_cast<std::byte*>(address), calls_.cuMemFreeHost);
  }

  Stream make_stream() const override {
    int highest = 0;
    driver_.check(calls_.cuCtxGetStreamPriorityRange(nullptr, &highest), "ask for the streams' priorities");
    CUstream stream = nullptr;
    driver_.check(calls_.cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, highest), "make a stream");
    return owned(context_, stream, driver_.cuStreamDestroy);
  }

  Event make_event() const override { return engine::make_event(context_, CU_EVENT_DISABLE_TIMING); }

  void copy(void* to, const void* from, int64_t bytes, wingbeat_stream stream) const override {
    if (bytes == 0) return;
    driver_.check(
        calls_.cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from), bytes, stream),
        "copy between the host and the GPU");
  }

  void record(const Event& event, wingbeat_stream stream) const override {
    driver_.check(driver_.cuEventRecord(static_cast<CUevent>(event.get()), stream), "record an event");
  }

  void make_wait(wingbeat_stream stream, const Event& event) const override {
    driver_.check(driver_.cuStreamWaitEvent(stream, static_cast<CUevent>(event.get()), 0), "make a stream wait");
  }

  bool has_passed(const Event& event) const override {
    const CUresult result = calls_.cuEventQuery(static_cast<CUevent>(event.get()));
    if (result != CUDA_ERROR_NOT_READY) driver_.check(result, "finish a chunk");
    return result == CUDA_SUCCESS;
  }

  void synchronise(wingbeat_stream stream) const override {
    driver_.check(driver_.cuStreamSynchronize(stream), "finish the work on a stream");
  }

  // Unlike cuLaunchHostFunc's, these callbacks also run after a fault.
  void on_fault(wingbeat_stream stream, void (*report)(const char*)) const override {
    const auto notice = [](CUstream /*stream*/, CUresult result, void* function) {
      if (result == CUDA_SUCCESS) return;
      const char* why = nullptr;
      Driver::loaded().cuGetErrorString(result, &why);
      reinterpret_cast<void (*)(const char*)>(function)(why != nullptr ? why : "an unknown error");
    };
    driver_.check(calls_.cuStreamAddCallback(stream, notice, reinterpret_cast<void*>(report), 0), "watch a stream");
  }

  bool is_captured(wingbeat_stream stream) const override { return static_cast<bool>(Capture(driver_, stream)); }

  // In a capture, an external wait or record becomes a node that acts on the event at each replay.
  void begin_turn(wingbeat_stream stream, const std::shared_ptr<const void>& used) const override {
    const Capture capture(driver_, stream);
    if (capture) capture.keep(used);
    driver_.check(
        driver_.cuStreamWaitEvent(stream, last_turn(), capture ? CU_EVENT_WAIT_EXTERNAL : CU_EVENT_WAIT_DEFAULT),
        "wait for the plan's last execution");
  }

  void end_turn(wingbeat_stream stream) const override {
    const unsigned flags = is_captured(stream) ? CU_EVENT_RECORD_EXTERNAL : CU_EVENT_RECORD_DEFAULT;
    driver_.check(calls_.cuEventRecordWithFlags(last_turn(), stream, flags), "mark the end of an execution");
  }

  void wait_for_turns() const noexcept override {
    release_quietly(context_, [&](const Driver& /*driver*/) { return calls_.cuEventSynchronize(last_turn()); });
  }

 private:
  CUevent last_turn() const { return static_cast<CUevent>(last_turn_.get()); }

  Context context_;
  const Driver& driver_;
  ExchangeCalls calls_;
  int architecture_ = 0;
  Event last_turn_;
  std::optional<StreamScope> visiting_;
  std::optional<RelaxedCapture> relaxed_;
};

}  // namespace

Memory Accelerator::allocate(int64_t bytes) const {
  constexpr std::align_val_t kAlignment{256};
  return {static_cast<std::byte*>(operator new(bytes, kAlignment)),
          [](std::byte* memory) { operator delete(memory, kAlignment); }};
}

std::vector<Event> Accelerator::make_events(size_t count) const {
  std::vector<Event> events(count);
  for (Event& event : events) event = make_event();
  return events;
}

void Accelerator::copy(void* to, const void* from, int64_t bytes, wingbeat_stream /*stream*/) const {
  std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
}

void release_what_graphs_used() noexcept { release_what_graphs_kept(); }

std::unique_ptr<Accelerator> open_accelerator(const std::string& name, int local_rank) {
  if (name == "emulator") return std::make_unique<Accelerator>();
  const std::optional<int> ordinal = name == "cuda:local" ? local_rank % std::max(Driver::started().gpu_count(), 1)
                                                          : gpu_ordinal(name, "cuda:local, ");
  return std::make_unique<CudaAccelerator>(choose_context(ordinal));
}

}  // namespace wingbeat::engine::distributed
