#include "bench/cufft_plan.hpp"

#include <cufftXt.h>

#include <vector>

#include "bench/stopwatch.hpp"
#include "bench/suite.hpp"
#include "engine/common/error.hpp"
#include "engine/problem/layout.hpp"
#include "tests/support/job_reference.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/reference.hpp"

namespace wingbeat::bench {
namespace {

using engine::Problem;
using engine::Scalar;
using engine::Side;

bool is_plain_fourier(const Problem& problem) {
  return (testing::via(problem) == testing::Via::fft || testing::via(problem) == testing::Via::rfft) &&
         problem.axes.size() <= 3 && !problem.pad && !problem.centered && !problem.conjugates &&
         !engine::is_pruned(problem) && !convolution_of(problem) && !testing::is_job(problem);
}

cudaDataType data_type(Scalar type, bool complex) {
  if (type == Scalar::f16) return complex ? CUDA_C_16F : CUDA_R_16F;
  if (type == Scalar::bf16) return complex ? CUDA_C_16BF : CUDA_R_16BF;
  if (type == Scalar::f32) return complex ? CUDA_C_32F : CUDA_R_32F;
  return complex ? CUDA_C_64F : CUDA_R_64F;
}

// cuFFT's result is undefined for the stray imaginary parts that random half spectra have. So the other axes go
// first, in place, and then the parts that the last axis ignores are cleared. Returns what is left to do.
Problem invert_leading_axes(const Problem& problem, std::byte* spectra) {
  constexpr size_t kBinBytes = sizeof(cufftDoubleComplex);
  const int64_t length = problem.axes.back().length;
  const int bins = static_cast<int>(length / 2 + 1);
  std::vector<int> shape;
  int64_t lines = 1;
  for (size_t axis = 0; axis + 1 < problem.axes.size(); ++axis) {
    lines *= shape.emplace_back(static_cast<int>(problem.axes[axis].length));
  }
  const int64_t transforms = engine::transform_count(problem);
  if (lines > 1) {
    cufftHandle plan = 0;
    check_cufft(cufftPlanMany(&plan, static_cast<int>(shape.size()), shape.data(), shape.data(), bins, 1, shape.data(),
                              bins, 1, CUFFT_Z2Z, bins));
    const std::shared_ptr<cufftHandle> owner(&plan, [](const cufftHandle* handle) { cufftDestroy(*handle); });
    for (int64_t transform = 0; transform < transforms; ++transform) {
      std::byte* const data = spectra + transform * lines * bins * kBinBytes;
      check_cufft(cufftXtExec(plan, data, data, CUFFT_INVERSE));
    }
    check(cudaStreamSynchronize(nullptr));
  }
  for (const int64_t bin : {int64_t{0}, length % 2 == 0 ? length / 2 : 0}) {
    std::byte* const imaginary = spectra + bin * kBinBytes + sizeof(double);
    check(cudaMemset2D(imaginary, bins * kBinBytes, 0, sizeof(double), transforms * lines));
  }
  Problem rest = problem;
  rest.axes = {{length}};
  rest.batch = {{transforms * lines}};
  return engine::with_packed_strides(rest);
}

}  // namespace

void check_cufft(cufftResult status) {
  if (status != CUFFT_SUCCESS) engine::fail(engine::Fault::device, "cuFFT: status {}", static_cast<int>(status));
}

CufftPlan::CufftPlan(bool inverse) : direction_(inverse ? CUFFT_INVERSE : CUFFT_FORWARD) {
  check_cufft(cufftCreate(&handle_));
}

CufftPlan::~CufftPlan() { cufftDestroy(handle_); }

std::unique_ptr<CufftPlan> CufftPlan::make(const Problem& problem,
                                           const std::function<void(cufftHandle)>& set_callbacks) {
  if (!is_plain_fourier(problem) || problem != engine::with_packed_strides(problem)) return nullptr;
  std::vector<long long> shape;
  for (const engine::Axis& axis : problem.axes) {
    if (engine::bytes_of(problem.type) == 2 && (axis.length & (axis.length - 1)) != 0) return nullptr;
    shape.push_back(axis.length);
  }
  auto plan = std::make_unique<CufftPlan>(problem.inverse);
  check_cufft(cufftSetAutoAllocation(plan->handle_, 0));
  if (set_callbacks) set_callbacks(plan->handle_);
  const auto type = [&](Side side) { return data_type(problem.type, engine::is_complex(problem, side)); };
  const cufftResult status = cufftXtMakePlanMany(
      plan->handle_, static_cast<int>(shape.size()), shape.data(), nullptr, 1, 0, type(Side::input), nullptr, 1, 0,
      type(Side::output), engine::transform_count(problem), &plan->workspace_bytes_, data_type(problem.type, true));
  return status == CUFFT_SUCCESS ? std::move(plan) : nullptr;
}

void CufftPlan::bind(void* workspace, cudaStream_t stream) {
  if (workspace_bytes_ > 0) check_cufft(cufftSetWorkArea(handle_, workspace));
  check_cufft(cufftSetStream(handle_, stream));
}

void CufftPlan::execute(void* input, void* output) const {
  check_cufft(cufftXtExec(handle_, input, output, direction_));
}

void CufftPlan::run_once(engine::Device& device, void* input, void* output) {
  const engine::DeviceMemory workspace = device.allocate(workspace_bytes_);
  bind(workspace.get(), nullptr);
  execute(input, output);
  check(cudaStreamSynchronize(nullptr));
}

bool prefers_cufft_reference(const Problem& problem) {
  if (!is_plain_fourier(problem)) return false;
  const int64_t scalars = testing::Layout(problem, Side::input).scalars_per_transform;
  // It is no wider than f64 data, so there it is the last resort.
  return (problem.type == Scalar::f32 && scalars > 1 << 18) || (problem.type == Scalar::f64 && scalars > 1 << 21);
}

Sums expected_by_cufft(const Problem& problem, const Sums& input, engine::Device& device) {
  Problem wide = problem;
  wide.type = wide.compute = Scalar::f64;
  wide.in_place = false;
  wide.batch = {{input.groups}};
  wide = engine::with_packed_strides(wide);
  if (testing::via(wide) == testing::Via::rfft && wide.inverse) wide = invert_leading_axes(wide, input.high.get());
  const std::unique_ptr<CufftPlan> plan = CufftPlan::make(wide);
  if (!plan) engine::fail(engine::Fault::device, "cuFFT made no plan for the reference");
  Sums output{.groups = input.groups,
              .high = device.allocate(payload_bytes(wide, Side::output)),
              .scale = static_cast<double>(testing::reference_scale(problem))};
  plan->run_once(device, input.high.get(), output.high.get());
  return output;
}

}  // namespace wingbeat::bench
