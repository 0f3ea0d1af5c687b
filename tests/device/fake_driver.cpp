#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <array>
#include <cstring>
#include <utility>

#include "tests/device/fake_driver.hpp"

namespace {

FakeDriver state;
std::array<CUctx_st, 2> primaries{{{0}, {1}}};

template <class T, class Value>
CUresult answer(T* out, Value value) {
  *out = value;
  return CUDA_SUCCESS;
}

CUresult note(const char* call) {
  state.calls += std::string(call) + " ";
  return CUDA_SUCCESS;
}

CUresult enqueue(const char* call) {
  if (state.contexts.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  state.last_context = state.contexts.back();
  return note(call);
}

// A call that is unsafe during a capture, and makes or destroys `objects`.
CUresult set_up(const char* call, int objects = 0) {
  if (state.capturing && state.capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED) {
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  const CUresult result = enqueue(call);
  if (result == CUDA_SUCCESS) state.live_objects += objects;
  return result;
}

}  // namespace

FakeDriver& fake_driver() { return state; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) { return state.init_result; }
CUresult cuDriverGetVersion(int* version) { return answer(version, state.version); }
CUresult cuGetErrorName(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuGetErrorString(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuDeviceGet(CUdevice* gpu, int ordinal) { return answer(gpu, ordinal); }
CUresult cuDeviceGetCount(int* count) { return answer(count, 2); }
CUresult cuDeviceGetName(char* name, int, CUdevice gpu) { return answer(name, static_cast<char>('A' + gpu)); }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return answer(value, state.architecture / 10);
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) return answer(value, state.architecture % 10);
  return answer(value, which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 7 : 1 << 20);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice gpu) {
  ++state.primary_retains;
  return answer(context, &primaries.at(gpu));
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* active) { return answer(active, 1); }
CUresult cuCtxGetCurrent(CUcontext* context) {
  return answer(context, state.contexts.empty() ? nullptr : state.contexts.back());
}
CUresult cuCtxGetDevice(CUdevice* gpu) { return answer(gpu, state.contexts.back()->gpu); }

CUresult cuCtxPushCurrent(CUcontext context) {
  state.contexts.push_back(context);
  return note("push");
}

CUresult cuCtxPopCurrent(CUcontext*) {
  state.contexts.pop_back();
  return note("pop");
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, state.capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule*, const void* image) {
  if (state.images_to_reject-- > 0 || std::memcmp(image, "\177ELF", 4) != 0) return CUDA_ERROR_INVALID_IMAGE;
  return set_up("load", 1);
}

CUresult cuModuleUnload(CUmodule) { return set_up("unload", -1); }
CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char*) { return set_up("function"); }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) { return answer(value, 0); }
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return set_up("opt-in"); }

CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream,
                        void**, void**) {
  return enqueue("launch");
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  static CUdeviceptr last = 0;
  *address = last += CUdeviceptr{1} << 30;
  return size >> 30 != 0 ? CUDA_ERROR_OUT_OF_MEMORY : set_up("allocate", 1);
}
CUresult cuMemFree(CUdeviceptr) { return set_up("free", -1); }
CUresult cuMemsetD8Async(CUdeviceptr, unsigned char, size_t, CUstream) { return enqueue("zero"); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr, const void*, size_t, CUstream) { return enqueue("upload"); }
CUresult cuMemcpyDtoHAsync(void*, CUdeviceptr, size_t, CUstream) { return enqueue("download"); }
CUresult cuStreamCreate(CUstream*, unsigned) { return set_up("stream", 1); }
CUresult cuStreamDestroy(CUstream) { return set_up("destroy", -1); }
CUresult cuStreamSynchronize(CUstream) { return set_up("wait"); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
