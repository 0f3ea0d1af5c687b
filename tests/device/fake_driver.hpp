// A stand-in for libcuda with two GPUs. It runs nothing, but keeps the driver's rules on contexts and stream capture,
// and fails on demand in ways that a real one cannot be made to.
#pragma once

#include <cuda.h>

#include <string>
#include <vector>

struct CUctx_st {
  CUdevice gpu = 0;
};

struct FakeDriver {
  int version = 13000;
  int architecture = 90;
  CUresult init_result = CUDA_SUCCESS;
  int images_to_reject = 0;
  bool capturing = false;  // Another stream is being captured in the global mode.

  std::vector<CUcontext> contexts;  // The current one is last.
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  int primary_retains = 0;
  int live_objects = 0;
  CUcontext last_context = nullptr;  // Of the last call that needed one.
  std::string calls;                 // Those that needed a context, and pushes and pops.
};

__attribute__((visibility("default"))) FakeDriver& fake_driver();
