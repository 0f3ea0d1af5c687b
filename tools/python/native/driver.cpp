#include "tools/python/native/driver.hpp"

#include <dlfcn.h>

#include <string>

#include "wingbeat/wingbeat.hpp"

namespace wingbeat::python {
namespace {

void* look_up(const char* name) {
  void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

Context retained_primary(int gpu) {
  const Driver& driver = Driver::get();
  Context context;
  driver.check(driver.cuDevicePrimaryCtxRetain(&context.handle, gpu), "find the GPU's primary context");
  driver.check(driver.cuCtxGetId(context.handle, &context.number), "identify the context");
  return context;
}

}  // namespace

const Driver& Driver::get() {
  static const Driver driver = [] {
    const Driver opened;
    opened.check(opened.cuInit(0), "start the NVIDIA driver");
    return opened;
  }();
  return driver;
}

void* Driver::find(const char* name) {
  if (void* const function = look_up(name)) return function;
  throw Error(WINGBEAT_UNAVAILABLE, std::string("no NVIDIA driver with ") + name + " was found: run `wingbeat doctor`");
}

void Driver::check(CUresult result, const char* action) const {
  if (result == CUDA_SUCCESS) return;
  const char* meaning = nullptr;
  cuGetErrorString(result, &meaning);
  throw Error(result == CUDA_ERROR_OUT_OF_MEMORY ? WINGBEAT_OUT_OF_MEMORY : WINGBEAT_DEVICE_ERROR,
              std::string("cannot ") + action + ": " + (meaning != nullptr ? meaning : "the driver failed"));
}

int current_gpu() {
  CUdevice gpu = 0;
  return Driver::get().cuCtxGetDevice(&gpu) == CUDA_SUCCESS ? gpu : 0;
}

unsigned long long current_context_number() {
  static const auto number_of = reinterpret_cast<decltype(::cuCtxGetId)*>(look_up("cuCtxGetId"));
  unsigned long long number = 0;
  return number_of != nullptr && number_of(nullptr, &number) == CUDA_SUCCESS ? number : 0;
}

Context primary_context(int gpu) {
  const Driver& driver = Driver::get();
  unsigned flags = 0;
  int is_active = 0;
  driver.check(driver.cuDevicePrimaryCtxGetState(gpu, &flags, &is_active), "query the GPU's primary context");
  if (is_active == 0) return {};
  const Context context = retained_primary(gpu);
  driver.cuDevicePrimaryCtxRelease(gpu);
  return context;
}

Context context_for(int gpu) {
  const Driver& driver = Driver::get();
  if (Context current{nullptr, current_context_number()}; current.number != 0 && current_gpu() == gpu) {
    driver.check(driver.cuCtxGetCurrent(&current.handle), "find the current context");
    return current;
  }
  const Context primary = primary_context(gpu);
  // Once started, it is never released, like the library's own reference.
  return primary.handle != nullptr ? primary : retained_primary(gpu);
}

Capture capture_on(CUstream stream) {
  const Driver& driver = Driver::get();
  Capture capture;
  driver.check(driver.get_capture_info(stream, &capture.status, &capture.number, &capture.graph, nullptr, nullptr),
               "query the stream");
  return capture;
}

InContext::InContext(const Context& context) {
  CUcontext current = nullptr;
  driver_.check(driver_.cuCtxGetCurrent(&current), "find the current context");
  if (current == context.handle) return;
  driver_.check(driver_.cuCtxPushCurrent(context.handle), "enter the GPU's context");
  pushed_ = true;
}

InContext::~InContext() {
  CUcontext popped = nullptr;
  if (pushed_) driver_.cuCtxPopCurrent(&popped);
}

}  // namespace wingbeat::python
