#include "bench/cufft_convolution.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench/suite.hpp"
#include "engine/math/integers.hpp"
#include "engine/problem/layout.hpp"
#include "tests/support/operators.hpp"

namespace wingbeat::bench {
namespace {

using engine::Problem;
using engine::Side;

constexpr int kMultiplyThreads = 256;
constexpr int64_t kBytesPerThread = 16;

struct MultiplyArguments {
  void* spectra;
  const void* filters;
};

// The sizes are constants, and each thread moves 16 bytes, so that the kernel runs at the speed of a copy.
constexpr const char* kMultiplyText = R"(
struct Bin { Real re, im; };
constexpr int kWidth = 16 / sizeof(Bin);
struct alignas(16) Bins { Bin at[kWidth]; };
struct Arguments { Bins* spectra; const Bin* filters; };

WB_KERNEL(kThreads, 1, Arguments) {
  const long long index = static_cast<long long>(wb::block_index()) * kThreads + wb::thread_index();
  if (index * kWidth >= kBins) return;
  Bins bins = wb::load_global<wb::Caching::normal>(arguments.spectra + index);
  WB_UNROLL
  for (int i = 0; i < kWidth; ++i) {
    const Bin x = bins.at[i];
    const Bin h = wb::load_global<wb::Caching::constant>(arguments.filters + (index * kWidth + i) % kFilterBins);
    bins.at[i] = {wb::fma(x.re, h.re, -x.im * h.im), wb::fma(x.re, h.im, x.im * h.re)};
  }
  wb::store_global<wb::Caching::normal>(arguments.spectra + index, bins);
}
)";

Problem one_direction(const Problem& problem, bool inverse) {
  return engine::with_packed_strides({.op = &transform_of(problem),
                                      .type = problem.type,
                                      .compute = problem.type,
                                      .axes = problem.axes,
                                      .batch = problem.batch,
                                      .inverse = inverse});
}

class CufftConvolution final : public Peer {
 public:
  CufftConvolution(const Problem& problem, engine::Device& device, const Checksum& checksum,
                   std::unique_ptr<CufftPlan> forward, std::unique_ptr<CufftPlan> inverse)
      : device_(device), forward_(std::move(forward)), inverse_(std::move(inverse)) {
    const int64_t bytes = payload_bytes(one_direction(problem, false), Side::output);
    const int64_t filter_bytes = bytes / engine::transform_count(problem) * convolution_of(problem)->filters;
    const int scalar = engine::bytes_of(problem.type);
    // A real output has no room for the spectra.
    own_spectra_bytes_ = testing::via(problem) == testing::Via::rfft ? engine::round_up(bytes, 256) : 0;
    blocks_ = static_cast<uint32_t>(engine::ceil_div(bytes, kBytesPerThread * kMultiplyThreads));
    filters_ = device.allocate(filter_bytes);
    checksum.fill(problem, filters_.get(), 0, filter_bytes / scalar, nullptr);
    device.synchronise(nullptr);
    const std::string head = fmt::format(
        "#include \"codelets/hardware.hpp\"\nusing Real = {};\nconstexpr int kThreads = {};\n"
        "constexpr unsigned long long kBins = {}, kFilterBins = {};\n",
        scalar == 4 ? "float" : "double", kMultiplyThreads, bytes / scalar / 2, filter_bytes / scalar / 2);
    multiply_ = device.load({"bench-multiply", head + kMultiplyText}, kMultiplyThreads, 0);
  }

  size_t workspace_bytes() const override {
    return own_spectra_bytes_ + std::max(forward_->workspace_bytes(), inverse_->workspace_bytes());
  }

  void bind(void* workspace, cudaStream_t stream) override {
    workspace_ = static_cast<std::byte*>(workspace);
    stream_ = stream;
    forward_->bind(workspace_ + own_spectra_bytes_, stream);
    inverse_->bind(workspace_ + own_spectra_bytes_, stream);
  }

  void execute(void* input, void* output) const override {
    const MultiplyArguments arguments{own_spectra_bytes_ > 0 ? workspace_ : output, filters_.get()};
    const engine::Launch launch{multiply_.get(), blocks_, &arguments};
    forward_->execute(input, arguments.spectra);
    device_.submit({.launches = {&launch, 1}, .stream = stream_});
    inverse_->execute(arguments.spectra, output);
  }

 private:
  engine::Device& device_;
  std::unique_ptr<CufftPlan> forward_;
  std::unique_ptr<CufftPlan> inverse_;
  std::unique_ptr<engine::Kernel> multiply_;
  engine::DeviceMemory filters_;
  int64_t own_spectra_bytes_ = 0;
  uint32_t blocks_ = 0;
  std::byte* workspace_ = nullptr;
  cudaStream_t stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Peer> cufft_convolution(const Problem& problem, engine::Device& device, const Checksum& checksum) {
  const bool is_wide = problem.type == engine::Scalar::f32 || problem.type == engine::Scalar::f64;
  if (!is_wide || convolution_of(problem)->mode != engine::ConvolutionMode::cyclic) return nullptr;
  if (problem != engine::with_packed_strides(problem)) return nullptr;
  auto forward = CufftPlan::make(one_direction(problem, false));
  auto inverse = CufftPlan::make(one_direction(problem, true));
  if (!forward || !inverse) return nullptr;
  return std::make_unique<CufftConvolution>(problem, device, checksum, std::move(forward), std::move(inverse));
}

}  // namespace wingbeat::bench
