#include "tests/precision/runs.hpp"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "engine/operators/convolve/definition.hpp"
#include "engine/problem/precision.hpp"
#include "engine/runtime/host_execution.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/operators.hpp"
#include "tests/support/parallel.hpp"
#include "tests/support/scalars.hpp"

namespace wingbeat::testing {
namespace {

RawBytes noise_filter(const engine::Problem& problem) {
  return convolution_of(problem) ? noise_bytes(engine::filter_problem(problem), 2) : RawBytes{};
}

}  // namespace

RawBytes noise_bytes(const engine::Problem& problem, uint64_t seed) {
  const engine::Scalar limb = engine::limb_of(problem.type);
  Values values(engine::byte_span(problem, engine::Side::input).size / engine::bytes_of(limb));
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_low = limb != problem.type && i % 2 != 0;
    const double scale = is_low ? values[i - 1] * unit_roundoff(limb) / 2 : 1;
    values[i] = rounded(limb, noise(seed << 32 | i) * scale);
  }
  return stored_bytes(limb, values);
}

BigValues big_values(engine::Scalar type, const RawBytes& bytes) {
  const engine::Scalar limb = engine::limb_of(type);
  BigValues values(bytes.size() / engine::bytes_of(type));
  for (size_t byte = 0; byte < bytes.size(); byte += engine::bytes_of(limb)) {
    Big& value = values[byte / engine::bytes_of(type)];
    value = value + read_scalar(limb, &bytes[byte]);
  }
  return values;
}

Ran run_bytes(const engine::Plan& plan, const RawBytes& input, bool misaligned) {
  const engine::Problem& problem = plan.blueprint().problem;
  engine::Device& device = plan.device();
  const size_t shift = misaligned ? 8 : 0;
  Ran ran{RawBytes(engine::byte_span(problem, engine::Side::output).size)};
  const auto workspace_bytes = static_cast<size_t>(plan.blueprint().workspace_bytes);
  const engine::DeviceMemory from = device.allocate(input.size() + shift);
  const engine::DeviceMemory to = problem.in_place ? from : device.allocate(ran.output.size() + shift);
  const engine::DeviceMemory workspace = device.allocate(workspace_bytes + 1);
  const engine::DeviceMemory record = device.allocate(sizeof ran.statistics);
  const engine::DeviceMemory filter =
      convolution_of(problem) ? engine::prepared_from_host(preparer_of(plan), noise_filter(problem)) : nullptr;
  device.upload(from.get() + shift, input);
  device.upload(record.get(), RawBytes(sizeof ran.statistics, std::byte{0x55}));
  for (int call = 0; call < (problem.precision.is_instrumented && !problem.in_place ? 2 : 1); ++call) {
    plan.execute({from.get() + shift, to.get() + shift, workspace.get(), workspace_bytes, filter.get(), record.get()},
                 nullptr);
  }
  device.synchronise(nullptr);
  device.download(ran.output, to.get() + shift);
  device.download(std::as_writable_bytes(std::span(&ran.statistics, 1)), record.get());
  return ran;
}

double error_on_noise(const Case& request, const std::shared_ptr<engine::Device>& device) {
  const engine::Plan plan = make_plan(device, request.problem, request.mapping);
  const engine::Problem& problem = plan.blueprint().problem;
  const RawBytes input = noise_bytes(problem);
  return relative_error(
      big_values(problem.type, run_bytes(plan, input, request.misaligned).output),
      exact_output(problem, big_values(problem.type, input), big_values(problem.type, noise_filter(problem))));
}

}  // namespace wingbeat::testing
