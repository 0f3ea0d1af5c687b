#include "tools/python/native/driver.hpp"

#include <dlfcn.h>

#include <string>

#include "wingbeat/wingbeat.hpp"

namespace wingbeat::python {

const Driver& Driver::get() {
  static const Driver driver = [] {
    const Driver opened;
    opened.check(opened.cuInit(0), "start the NVIDIA driver");
    return opened;
  }();
  return driver;
}

void* Driver::find(const char* name) {
  void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function != nullptr) return function;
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

CUcontext context_for(int gpu) {
  const Driver& driver = Driver::get();
  CUcontext context = nullptr;
  driver.check(driver.cuCtxGetCurrent(&context), "find the current context");
  if (context != nullptr && current_gpu() == gpu) return context;
  // Never released, like the library's own reference.
  driver.check(driver.cuDevicePrimaryCtxRetain(&context, gpu), "find the GPU's primary context");
  return context;
}

InContext::InContext(CUcontext context) {
  CUcontext current = nullptr;
  driver_.check(driver_.cuCtxGetCurrent(&current), "find the current context");
  if (current == context) return;
  driver_.check(driver_.cuCtxPushCurrent(context), "enter the GPU's context");
  pushed_ = true;
}

InContext::~InContext() {
  CUcontext popped = nullptr;
  if (pushed_) driver_.cuCtxPopCurrent(&popped);
}

}  // namespace wingbeat::python
