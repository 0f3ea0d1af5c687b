// The few calls of the CUDA driver that an array library's guest needs beyond the library's own.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>

namespace wingbeat::python {

// Stands for a GPU's number where the memory is the host's.
inline constexpr int kHost = -1;

struct Driver {
  // Opens and starts the driver on first use.
  static const Driver& get();

  static void* find(const char* name);
  void check(CUresult result, const char* action) const;

// The extra level lets cuda.h's macros add a version to the name.
#define WINGBEAT_TEXT(name) #name
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define WINGBEAT_IMPORT(name) decltype(::name)* name = reinterpret_cast<decltype(::name)*>(find(WINGBEAT_TEXT(name)))
  WINGBEAT_IMPORT(cuInit);
  WINGBEAT_IMPORT(cuGetErrorString);
  WINGBEAT_IMPORT(cuCtxGetCurrent);
  WINGBEAT_IMPORT(cuCtxGetDevice);
  WINGBEAT_IMPORT(cuCtxGetId);
  WINGBEAT_IMPORT(cuCtxPushCurrent);
  WINGBEAT_IMPORT(cuCtxPopCurrent);
  WINGBEAT_IMPORT(cuDevicePrimaryCtxGetState);
  WINGBEAT_IMPORT(cuDevicePrimaryCtxRetain);
  WINGBEAT_IMPORT(cuDevicePrimaryCtxRelease);
  WINGBEAT_IMPORT(cuMemAlloc);
  WINGBEAT_IMPORT(cuMemFree);
  WINGBEAT_IMPORT(cuMemcpy);
  WINGBEAT_IMPORT(cuPointerGetAttribute);
  WINGBEAT_IMPORT(cuEventCreate);
  WINGBEAT_IMPORT(cuEventRecord);
  WINGBEAT_IMPORT(cuEventQuery);
  WINGBEAT_IMPORT(cuEventSynchronize);
  WINGBEAT_IMPORT(cuEventDestroy);
  WINGBEAT_IMPORT(cuStreamGetId);
  WINGBEAT_IMPORT(cuStreamIsCapturing);
  WINGBEAT_IMPORT(cuStreamSynchronize);
  WINGBEAT_IMPORT(cuThreadExchangeStreamCaptureMode);
  WINGBEAT_IMPORT(cuUserObjectCreate);
  WINGBEAT_IMPORT(cuGraphRetainUserObject);
#undef WINGBEAT_IMPORT
#undef WINGBEAT_TEXT
  // Both CUDA 12 and 13 drivers have this version, though 13's header does not.
  using GetCaptureInfo = CUresult (*)(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**,
                                      size_t*);
  GetCaptureInfo get_capture_info = reinterpret_cast<GetCaptureInfo>(find("cuStreamGetCaptureInfo_v2"));
};

// The GPU of this thread's context, else 0.
int current_gpu();

// The number of this thread's context, else 0. It does not start the driver, and needs none.
unsigned long long current_context_number();

struct Context {
  CUcontext handle = nullptr;
  unsigned long long number = 0;  // Unlike a handle, it is never used again for another context.
};

// Its handle is null unless it is in use. It is the only kind of context whose handle stays safe to keep, since the
// application may destroy any other at any time.
Context primary_context(int gpu);

// Where this thread's work for that GPU goes: the current context if it is that GPU's, else the primary one.
Context context_for(int gpu);

struct Capture {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t number = 0;
  CUgraph graph = nullptr;
};

// A default stream is the current context's.
Capture capture_on(CUstream stream);

// Python passes streams as integers.
inline CUstream stream_at(uintptr_t address) { return reinterpret_cast<CUstream>(address); }

inline bool is_legacy(CUstream stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

class InContext {
 public:
  explicit InContext(const Context& context);
  ~InContext();
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

 private:
  const Driver& driver_ = Driver::get();
  bool pushed_ = false;
};

// Lets this thread query and free while the application captures a graph, which such calls would otherwise break.
class BesideCaptures {
 public:
  BesideCaptures() { driver_.cuThreadExchangeStreamCaptureMode(&other_mode_); }
  ~BesideCaptures() { driver_.cuThreadExchangeStreamCaptureMode(&other_mode_); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;

 private:
  const Driver& driver_ = Driver::get();
  CUstreamCaptureMode other_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace wingbeat::python
