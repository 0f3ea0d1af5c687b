#include "engine/device/cuda/context.hpp"

#include <map>
#include <mutex>

#include "engine/common/error.hpp"

namespace wingbeat::engine {
namespace {

// Not after cudaDeviceReset.
bool is_primary_active(const Driver& driver, CUdevice gpu) {
  unsigned flags = 0;
  int active = 0;
  driver.check(driver.cuDevicePrimaryCtxGetState(gpu, &flags, &active), "query the GPU's primary context");
  return active != 0;
}

// Never released: the last release would destroy the context, and the next plan would pay to make it again.
CUcontext primary_context(const Driver& driver, CUdevice gpu) {
  static std::mutex mutex;
  static auto& retained = *new std::map<CUdevice, CUcontext>;
  const std::lock_guard lock(mutex);
  if (!is_primary_active(driver, gpu) || !retained.contains(gpu)) {
    CUcontext handle = nullptr;
    driver.check(driver.cuDevicePrimaryCtxRetain(&handle, gpu), "make the GPU's primary context");
    retained[gpu] = handle;
  }
  return retained[gpu];
}

bool is_primary(const Driver& driver, CUcontext handle, CUdevice gpu) {
  if (!is_primary_active(driver, gpu)) return false;
  CUcontext primary = nullptr;
  driver.check(driver.cuDevicePrimaryCtxRetain(&primary, gpu), "find the GPU's primary context");
  driver.cuDevicePrimaryCtxRelease(gpu);
  return handle == primary;
}

bool is_green(const Driver& driver, CUstream stream) {
  void* green = nullptr;
  return driver.cuStreamGetGreenCtx != nullptr && driver.cuStreamGetGreenCtx(stream, &green) == CUDA_SUCCESS &&
         green != nullptr;
}

CUdevice current_gpu(const Driver& driver) {
  CUdevice gpu = 0;
  driver.check(driver.cuCtxGetDevice(&gpu), "find the current context's GPU");
  return gpu;
}

CUresult read_id(const Context& context, unsigned long long& id) {
  if (context.witness == 0) return context.driver->cuCtxGetId(context.handle, &id);
  return context.driver->cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, context.witness);
}

Context identified(Context context) {
  context.driver->check(read_id(context, context.id), "identify the context");
  return context;
}

// `context` is current.
Context with_witness(Context context) {
  const SetupScope scope(context);
  context.driver->check(context.driver->cuMemAlloc(&context.witness, 1), "allocate in the current context");
  context = identified(context);
  context.witness_owner = {nullptr, [context](void*) {
                             release_quietly(context,
                                             [&](const Driver& api) { return api.cuMemFree(context.witness); });
                           }};
  return context;
}

}  // namespace

bool Context::exists() const {
  unsigned long long now = 0;
  return read_id(*this, now) == CUDA_SUCCESS && now == id;
}

CUcontext existing_handle(const Context& context) {
  if (context.exists()) return context.handle;
  fail(Fault::device, "the plan's CUDA context has been destroyed or reset: destroy the plan, and make it again");
}

Context choose_context(std::optional<int> ordinal) {
  const Driver& driver = Driver::started();
  CUdevice gpu = driver.gpu_at(ordinal.value_or(0));
  CUcontext current = nullptr;
  driver.check(driver.cuCtxGetCurrent(&current), "find the current context");
  if (current != nullptr && (!ordinal || current_gpu(driver) == gpu)) {
    gpu = current_gpu(driver);
    if (current_context(driver) != nullptr && !is_green(driver, nullptr) && !is_primary(driver, current, gpu))
      return with_witness(identified({&driver, current, gpu}));
  }
  return identified({&driver, primary_context(driver, gpu), gpu});
}

CUcontext current_context(const Driver& driver) {
  CUcontext current = nullptr;
  unsigned long long id = 0;
  driver.check(driver.cuCtxGetCurrent(&current), "find the current context");
  return current != nullptr && driver.cuCtxGetId(current, &id) == CUDA_SUCCESS ? current : nullptr;
}

bool can_run_on(const Context& context, CUstream stream) {
  const Driver& driver = *context.driver;
  CUcontext own = nullptr;
  driver.check(driver.cuStreamGetCtx(stream, &own), "find the stream's context");
  if (own == context.handle) return true;
  if (context.witness != 0 || !is_green(driver, stream)) return false;
  const ContextScope scope(driver, own);
  return current_gpu(driver) == context.gpu;
}

GpuMemory memory_of(const Context& context) {
  const SetupScope scope(context);
  GpuMemory memory;
  context.driver->check(TimingCalls(*context.driver).cuMemGetInfo(&memory.free_bytes, &memory.total_bytes),
                        "ask for the GPU's free memory");
  return memory;
}

ContextScope::ContextScope(const Context& context) : ContextScope(*context.driver, existing_handle(context)) {}

ContextScope::ContextScope(const Driver& driver, CUcontext existing) : driver_(driver) {
  CUcontext current = nullptr;
  driver_.check(driver_.cuCtxGetCurrent(&current), "find the current context");
  if (current == existing) return;
  driver_.check(driver_.cuCtxPushCurrent(existing), "enter the plan's context");
  pushed_ = true;
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (pushed_) driver_.cuCtxPopCurrent(&popped);
}

RelaxedCapture::RelaxedCapture(const Driver& driver) : driver_(driver) {
  driver_.check(driver_.cuThreadExchangeStreamCaptureMode(&other_mode_), "relax the stream capture mode");
}

RelaxedCapture::~RelaxedCapture() { driver_.cuThreadExchangeStreamCaptureMode(&other_mode_); }

}  // namespace wingbeat::engine
