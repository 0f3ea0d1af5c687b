#include "engine/problem/precision.hpp"

#include <cmath>
#include <limits>

#include "engine/common/error.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/operator.hpp"

namespace wingbeat::engine {
namespace {

constexpr std::array<std::string_view, 2> kWidthsNames{"constant", "launch"};
constexpr int kMostExponentBits = 11;
constexpr int kMostMantissaBits = 52;

void read_format(std::string_view text, Precision& precision) {
  const std::vector<std::string_view> widths = split(text.substr(1), 'm');
  const auto width = [&](size_t index) {
    const bool is_digits = widths.size() == 2 && widths[index].find_first_not_of("0123456789") == std::string::npos;
    return is_digits ? parse_integer(widths[index]).value_or(-1) : -1;
  };
  if (width(0) < 2 || width(0) > kMostExponentBits || width(1) < 0 || width(1) > kMostMantissaBits) {
    reject("compute= cannot be {}: an emulated float has 2 to {} exponent bits and 0 to {} mantissa bits, like e5m10",
           shown(text), kMostExponentBits, kMostMantissaBits);
  }
  precision.exponent_bits = static_cast<int>(width(0));
  precision.mantissa_bits = static_cast<int>(width(1));
}

bool serves(Scalar compute, Scalar type) {
  if (compute == Scalar::f64 || compute == Scalar::f32x2) return type != Scalar::f64x2;
  return compute == Scalar::f64x2 || compute == default_compute(type) || (compute == Scalar::f16 && type == compute);
}

}  // namespace

void read_precision(const Options& options, Problem& problem) {
  Precision& precision = problem.precision;
  problem.compute = default_compute(problem.type);
  if (options.contains("compute")) {
    const std::string_view text = options.at("compute");
    if (text.starts_with('e')) read_format(text, precision);
    problem.compute = is_emulated(precision) ? Scalar::f64 : parse_name<Scalar>(text, "compute= type", kDataTypeNames);
  }
  if (options.contains("accuracy")) {
    if (!is_double_word(problem.compute)) {
      reject("option 'accuracy' applies only to double words: leave it out, or add compute=f32x2 or compute=f64x2");
    }
    precision.accuracy = parse_name<Accuracy>(options.at("accuracy"), "accuracy", kAccuracyNames);
  }
  if (options.contains("widths")) {
    if (!is_emulated(precision)) {
      reject("option 'widths' applies only to an emulated float: leave it out, or add one such as compute=e5m10");
    }
    precision.widths_at_launch = parse_name<bool>(options.at("widths"), "widths", kWidthsNames);
  }
  precision.is_instrumented = options.contains("instrument");
}

void validate_precision(const Problem& problem) {
  if (is_integer(problem.type)) {
    if (problem.precision.is_instrumented) {
      reject("option 'instrument' does not apply to {}: integers are exact", name_of(problem.type));
    }
    return;
  }
  if (!serves(problem.compute, problem.type)) {
    reject(
        "compute={} does not apply to {} data: f16 serves f16 data, f32 serves f16, bf16 and f32, f64x2 serves all, "
        "and f64, f32x2 and eEmM serve all but f64x2",
        compute_name(problem), name_of(problem.type));
  }
  if (limb_of(problem.compute) != Scalar::f64 && std::abs(total_scale(problem)) > std::numeric_limits<float>::max()) {
    reject("scale={} overflows {} arithmetic: add compute=f64", problem.scale, name_of(problem.compute));
  }
  if (limb_of(problem.compute) != Scalar::f64 && problem.scale != 0 && static_cast<float>(total_scale(problem)) == 0)
    reject("scale={} underflows {} arithmetic: add compute=f64", problem.scale, name_of(problem.compute));
}

void check_hardware_arithmetic(const Problem& problem) {
  if (problem.precision.is_instrumented)
    reject("option 'instrument' does not apply to {}: leave it out", name_of(problem.op));
  if (problem.compute == Scalar::f16 || is_software(problem.compute, problem.precision))
    reject("{} computes in f32 or f64, not {}: leave compute= out", name_of(problem.op), compute_name(problem));
}

std::string precision_text(const Problem& problem) {
  const Precision& precision = problem.precision;
  std::string text;
  if (problem.compute != default_compute(problem.type) || is_emulated(precision))
    text += " compute=" + compute_name(problem);
  if (precision.accuracy != Accuracy::mid) text += fmt::format(" accuracy={}", name_of(precision.accuracy));
  if (precision.widths_at_launch) text += " widths=launch";
  return precision.is_instrumented ? text + " instrument" : text;
}

std::string compute_name(const Problem& problem) {
  const Precision& precision = problem.precision;
  return is_emulated(precision) ? fmt::format("e{}m{}", precision.exponent_bits, precision.mantissa_bits)
                                : std::string(name_of(problem.compute));
}

Problem mapping_twin(Problem problem) {
  problem.precision.is_instrumented = false;
  if (is_emulated(problem.precision)) problem.precision = {Accuracy::mid, kMostExponentBits, kMostMantissaBits, true};
  return problem;
}

Scalar imitated_arithmetic(const Problem& problem) {
  const Precision& precision = problem.precision;
  const bool is_narrow = precision.widths_at_launch ? bytes_of(problem.type) <= 4
                                                    : precision.exponent_bits <= 8 && precision.mantissa_bits <= 23;
  return is_narrow ? Scalar::f32 : Scalar::f64;
}

}  // namespace wingbeat::engine
