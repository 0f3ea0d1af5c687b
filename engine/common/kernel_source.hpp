#pragma once

#include <string>

namespace wingbeat::engine {

// Every kernel is `extern "C" wingbeat_kernel` and takes one struct by value.
inline constexpr const char* kKernelName = "wingbeat_kernel";

struct KernelSource {
  std::string label;  // Operator, shape and precision, as in "fft-1024x1024-f32". It names the cache file.
  std::string text;   // Includes nothing but "codelets/...".
  // If not zero, the kernel calls cuFFTDx, whose blocks are rows of this many threads.
  int cufftdx_threads = 0;
  std::string binary;  // If another process compiled it. Then the cache is not consulted.
};

}  // namespace wingbeat::engine
