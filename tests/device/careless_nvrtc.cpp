// Passes for NVRTC 12.0, and treats the locale as that does. It compiles nothing.
#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

#include <clocale>

namespace {

template <class T, class Value>
nvrtcResult answer(T* out, Value value) {
  *out = value;
  return NVRTC_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
nvrtcResult nvrtcCompileProgram(nvrtcProgram, int, const char* const*) {
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  uselocale(kPlain);
  std::setlocale(LC_NUMERIC, "C");
  return NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 12;
  return answer(minor, 0);
}
const char* nvrtcGetErrorString(nvrtcResult) { return ""; }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return answer(count, 1); }
nvrtcResult nvrtcGetSupportedArchs(int* architecture) { return answer(architecture, 90); }
nvrtcResult nvrtcCreateProgram(nvrtcProgram*, const char*, const char*, int, const char* const*, const char* const*) {
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcDestroyProgram(nvrtcProgram*) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t* size) { return answer(size, 0); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char*) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram, size_t*) { return NVRTC_ERROR_INVALID_PROGRAM; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram, char*) { return NVRTC_ERROR_INVALID_PROGRAM; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
