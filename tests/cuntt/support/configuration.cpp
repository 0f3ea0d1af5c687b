#include "tests/cuntt/support/configuration.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "cuntt/butterfly.hpp"
#include "engine/api/cuntt/design.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/noise.hpp"

namespace wingbeat::testing {
namespace {

using cuntt::ButterflyConfig;
using cuntt::PlanConfig;
using engine::Scalar;
using Op = cuntt::ButterflyOperator;
using Precision = cuntt::ButterflyPrecision;

template <class Value, class Plan>
void bind(AnyPlan& any, const std::shared_ptr<Plan>& plan, Scalar scalar) {
  any.resolved = plan->config();
  any.scalar = scalar;
  any.base = plan;
  any.execute_async = [plan](const std::byte* input, std::byte* output) {
    plan->execute_async(reinterpret_cast<const Value*>(input), reinterpret_cast<Value*>(output));
  };
}

template <class Real, class Complex>
void bind_floats(AnyPlan& any, const std::shared_ptr<cuntt::ButterflyPlan>& plan, Scalar scalar) {
  any.parts = plan->config().op == Op::Fft ? 2 : 1;
  any.parts == 2 ? bind<Complex>(any, plan, scalar) : bind<Real>(any, plan, scalar);
}

// What the configuration says of the data, read without the API's translation.
struct Shape {
  size_t length;
  size_t batch;
  size_t element_stride;
  size_t batch_stride;
  bool is_in_place;
};

Shape shape_of(const ButterflyConfig& c) {
  const size_t length = size_t{1} << c.log_n;
  return {length, c.batch, c.element_stride, c.batch_stride > 0 ? c.batch_stride : (length - 1) * c.element_stride + 1,
          c.placement == cuntt::ButterflyPlacement::InPlace};
}

Shape shape_of(const PlanConfig& c) { return {size_t{1} << c.log_n, c.batch, 1, size_t{1} << c.log_n, false}; }

double operand(const ButterflyConfig&, Scalar scalar, size_t index) {
  return scalar == Scalar::u32 ? carrying(scalar, scramble(index)) : rounded(scalar, noise(index));
}

double operand(const PlanConfig& c, Scalar scalar, size_t index) {
  return carrying(scalar, scramble_below(c.modulus, index));
}

template <class Word, class Transform>
void as_words(Values& row, Scalar scalar, const Transform& transform) {
  std::vector<Word> words(row.size());
  std::transform(row.begin(), row.end(), words.begin(), word_in);
  transform(words);
  std::transform(words.begin(), words.end(), row.begin(), [&](Word word) { return carrying(scalar, word); });
}

void transform_row(const ButterflyConfig& c, Values& row) {
  if (c.op == Op::Fwht) return cuntt::reference_fwht(row, c.inverse, c.normalize_inverse);
  if (c.op == Op::Structured2x2) return cuntt::reference_structured_2x2(row, c.stage_matrices, c.inverse);
  if (c.op != Op::Fft) {
    const auto zeta = c.op == Op::SupersetZeta ? cuntt::reference_superset_zeta : cuntt::reference_subset_zeta;
    return as_words<uint32_t>(row, Scalar::u32, [&](auto& words) { zeta(words, c.inverse); });
  }
  std::vector<cuntt::Complex64> pairs(row.size() / 2);
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {row[2 * i], row[2 * i + 1]};
  cuntt::reference_fft(pairs, c.inverse, c.normalize_inverse);
  for (size_t i = 0; i < row.size(); ++i) row[i] = i % 2 == 0 ? pairs[i / 2].real : pairs[i / 2].imag;
}

void transform_row(const PlanConfig& c, Values& row) {
  as_words<uint64_t>(row, Scalar::u64, [&](auto& words) { cuntt::reference_ntt(words, c.modulus, c.inverse); });
  if (c.output_order == cuntt::OutputOrder::Natural) return;
  const Values natural = row;
  for (size_t i = 0, reversed = 0; i < row.size(); ++i) {
    row[i] = natural[reversed];
    for (size_t bit = row.size() / 2; bit > 0 && ((reversed ^= bit) & bit) == 0;) bit /= 2;
  }
}

// A few roundings in each stage, of the reference as well. A wrong index or root errs by far more.
double bound_of(const ButterflyConfig& c, Scalar scalar) {
  const double roundoff = unit_roundoff(c.precision == Precision::Fp16Fp32 ? Scalar::f16 : scalar);
  const auto recurs = [](const auto& part) { return part.cross_twiddle == cuntt::CrossTwiddleMode::Recurrence; };
  const bool is_running = recurs(c) || std::any_of(c.boundaries.begin(), c.boundaries.end(), recurs);
  return roundoff * (engine::bytes_of(scalar) == 2 ? 2 : is_running ? 8 : 4) * std::sqrt(c.log_n + 1.0);
}

// Both sides are packed. It throws if a gap, or the input of an out-of-place plan, has changed.
Values run(const AnyPlan& plan, const Shape& shape, const Values& input) {
  const size_t bytes = engine::bytes_of(plan.scalar);
  const auto at = [&](std::vector<std::byte>& buffer, size_t i) {
    const size_t element = i / plan.parts;
    const size_t offset = element / shape.length * shape.batch_stride + element % shape.length * shape.element_stride;
    return &buffer.at((offset * plan.parts + i % plan.parts) * bytes);
  };
  const std::vector<std::byte> poison(plan.base->data_size(), kPoison);
  std::vector<std::byte> host = poison;
  for (size_t i = 0; i < input.size(); ++i) write_scalar(plan.scalar, at(host, i), input[i]);
  engine::Device& device = *test_device();
  const engine::DeviceMemory from = device.allocate(host.size());
  const engine::DeviceMemory to = shape.is_in_place ? from : device.allocate(host.size());
  device.upload(to.get(), poison);
  device.upload(from.get(), host);
  plan.execute_async(from.get(), to.get());
  device.synchronise(nullptr);

  std::vector<std::byte> result(host.size());
  device.download(result, from.get());
  if (!shape.is_in_place && result != host) throw std::runtime_error("the input was changed");
  device.download(result, to.get());
  Values output(input.size());
  for (size_t i = 0; i < output.size(); ++i) {
    output[i] = read_scalar(plan.scalar, at(result, i));
    std::fill_n(at(result, i), bytes, kPoison);
  }
  if (result != poison) throw std::runtime_error("a gap in the output was written");
  return output;
}

template <class Config>
void judge(const AnyPlan& plan, const Config& config, Outcome& outcome) {
  const Shape shape = shape_of(config);
  const size_t row_scalars = shape.length * plan.parts;
  Values input(shape.batch * row_scalars);
  for (size_t i = 0; i < input.size(); ++i) input[i] = operand(config, plan.scalar, i);
  Values expected;
  for (size_t b = 0; b < shape.batch; ++b) {
    Values row(input.data() + b * row_scalars, input.data() + (b + 1) * row_scalars);
    transform_row(config, row);
    expected.insert(expected.end(), row.begin(), row.end());
  }
  const Values output = run(plan, shape, input);
  if (engine::is_integer(plan.scalar)) {
    for (size_t i = 0; i < output.size(); ++i) outcome.error += word_in(output[i]) != word_in(expected[i]) ? 1 : 0;
  } else {
    outcome.error = relative_error(output, expected);
    outcome.bound = bound_of(std::get<ButterflyConfig>(plan.resolved), plan.scalar);
  }
}

}  // namespace

void use_test_device() { setenv("WINGBEAT_DEVICE", test_device_name().c_str(), 1); }

engine::Blueprint preview(Configuration configuration, const engine::DeviceSpec& spec) {
  return std::visit(
      [&](auto& config) {
        const engine::Problem problem = engine::parse_problem(cuntt::detail::problem_text(config));
        return make_blueprint(problem, spec, cuntt::detail::design_of(config, spec).mapping_text());
      },
      configuration);
}

AnyPlan::AnyPlan(const Configuration& configuration) {
  if (const auto* const ntt = std::get_if<PlanConfig>(&configuration)) {
    const auto plan = std::make_shared<cuntt::Plan>(*ntt);
    ntt->word_bits == 32 ? bind<uint32_t>(*this, plan, Scalar::u32) : bind<uint64_t>(*this, plan, Scalar::u64);
    return;
  }
  const auto plan = std::make_shared<cuntt::ButterflyPlan>(std::get<ButterflyConfig>(configuration));
  switch (plan->config().precision) {
    case Precision::Fp16:
      bind_floats<cuntt::Fp16, cuntt::Complex16>(*this, plan, Scalar::f16);
      break;
    case Precision::Bf16:
      bind_floats<cuntt::Bf16, cuntt::ComplexBf16>(*this, plan, Scalar::bf16);
      break;
    case Precision::Fp64:
      bind_floats<double, cuntt::Complex64>(*this, plan, Scalar::f64);
      break;
    case Precision::Uint32:
      bind<uint32_t>(*this, plan, Scalar::u32);
      break;
    default:
      bind_floats<float, cuntt::Complex32>(*this, plan, Scalar::f32);
  }
}

Outcome check(const Configuration& configuration) {
  Outcome outcome;
  try {
    const AnyPlan plan(configuration);
    outcome.problem = plan.base->problem();
    outcome.mapping = plan.base->selection().implementation;
    std::visit([&](const auto& config) { judge(plan, config, outcome); }, configuration);
  } catch (const std::exception& error) {
    outcome.fault = error.what();
  }
  return outcome;
}

std::vector<Outcome> check_all(const std::vector<Configuration>& configurations) {
  use_test_device();
  std::vector<Outcome> outcomes(configurations.size());
  parallel_for(outcomes.size(), [&](size_t i) { outcomes[i] = check(configurations[i]); });
  return outcomes;
}

}  // namespace wingbeat::testing
