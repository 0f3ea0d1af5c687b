#include "bench/cufft_plan.hpp"

#include <cufftXt.h>

#include <vector>

#include "bench/stopwatch.hpp"
#include "bench/suite.hpp"
#include "engine/common/error.hpp"
#include "engine/problem/layout.hpp"
#include "tests/support/layout.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/reference.hpp"

namespace wingbeat::bench {
namespace {

using engine::Problem;
using engine::Scalar;
using engine::Side;

void check_cufft(cufftResult status) {
  if (status != CUFFT_SUCCESS) engine::fail(engine::Fault::device, "cuFFT: status {}", static_cast<int>(status));
}

bool is_plain_fourier(const Problem& problem) {
  return (testing::via(problem) == testing::Via::fft || testing::via(problem) == testing::Via::rfft) &&
         problem.axes.size() <= 3 && !problem.pad && !problem.centered && !convolution_of(problem);
}

cudaDataType data_type(Scalar type, bool complex) {
  if (type == Scalar::f16) return complex ? CUDA_C_16F : CUDA_R_16F;
  if (type == Scalar::bf16) return complex ? CUDA_C_16BF : CUDA_R_16BF;
  if (type == Scalar::f32) return complex ? CUDA_C_32F : CUDA_R_32F;
  return complex ? CUDA_C_64F : CUDA_R_64F;
}

}  // namespace

CufftPlan::CufftPlan(bool inverse) : direction_(inverse ? CUFFT_INVERSE : CUFFT_FORWARD) {
  check_cufft(cufftCreate(&handle_));
}

CufftPlan::~CufftPlan() { cufftDestroy(handle_); }

std::unique_ptr<CufftPlan> CufftPlan::make(const Problem& problem) {
  if (!is_plain_fourier(problem) || problem != engine::with_packed_strides(problem)) return nullptr;
  std::vector<long long> shape;
  for (const engine::Axis& axis : problem.axes) {
    if (engine::bytes_of(problem.type) == 2 && (axis.length & (axis.length - 1)) != 0) return nullptr;
    shape.push_back(axis.length);
  }
  auto plan = std::make_unique<CufftPlan>(problem.inverse);
  check_cufft(cufftSetAutoAllocation(plan->handle_, 0));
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

bool prefers_cufft_reference(const Problem& problem) {
  // cuFFT's result is undefined for the stray imaginary parts that a random half spectrum has.
  if (!is_plain_fourier(problem) || (testing::via(problem) == testing::Via::rfft && problem.inverse)) return false;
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
  const std::unique_ptr<CufftPlan> plan = CufftPlan::make(wide);
  if (!plan) engine::fail(engine::Fault::device, "cuFFT made no plan for the reference");
  const engine::DeviceMemory workspace = device.allocate(plan->workspace_bytes() + 1);
  Sums output{.groups = input.groups,
              .high = device.allocate(payload_bytes(wide, Side::output)),
              .scale = static_cast<double>(testing::reference_scale(problem))};
  plan->bind(workspace.get(), nullptr);
  plan->execute(input.high.get(), output.high.get());
  check(cudaStreamSynchronize(nullptr));
  return output;
}

}  // namespace wingbeat::bench
