#include "engine/emit/precision.hpp"

#include <fmt/format.h>

#include "engine/emit/types.hpp"
#include "engine/math/integers.hpp"
#include "engine/math/roots.hpp"
#include "engine/problem/precision.hpp"

namespace wingbeat::engine {
namespace {

bool counts(const Schedule& schedule) { return schedule.problem.precision.is_instrumented; }

std::string number_type(const Schedule& schedule) {
  if (!is_double_word(schedule.compute)) return std::string(scalar_type(schedule.compute));
  return fmt::format("DoubleWord<{}, Accuracy::{}>", scalar_type(limb_of(schedule.compute)),
                     name_of(schedule.problem.precision.accuracy));
}

std::string complex_ring_type(const Schedule& schedule) {
  if (is_emulated(schedule.problem.precision)) return "EmulatedComplexRing";
  if (schedule.compute == Scalar::f16) return "HalfComplexRing";
  const char* const ring = schedule.multiply == Multiply::gauss ? "GaussRing"
                           : is_double_word(schedule.compute)   ? "DoubleWordRing"
                                                                : "ComplexRing";
  return fmt::format("{}<{}>", ring, number_type(schedule));
}

std::string format_value(const Precision& precision) {
  return precision.widths_at_launch
             ? "FloatFormat{arguments.exponent_bits, arguments.mantissa_bits}"
             : fmt::format("FloatFormat{{{}, {}}}", precision.exponent_bits, precision.mantissa_bits);
}

std::string limbs_text(Quad value, Scalar compute) {
  return compute == Scalar::f32x2 ? fmt::format("{{{:a}F}}", fmt::join(two_limbs<float>(value), "F, "))
                                  : fmt::format("{{{:a}}}", fmt::join(two_limbs<double>(value), ", "));
}

}  // namespace

std::string float_ring_type(const Schedule& schedule) {
  const Problem& problem = schedule.problem;
  if (!is_butterfly(problem.op)) {
    const char* const counted = schedule.multiply == Multiply::gauss ? "CountedGaussRing" : "CountedComplexRing";
    return counts(schedule) ? fmt::format("{}<{}>", counted, complex_ring_type(schedule)) : complex_ring_type(schedule);
  }
  const std::string number = schedule.compute == Scalar::f16 ? "float" : number_type(schedule);
  const std::string settled = problem.round_each_stage ? std::string(scalar_type(problem.type)) : number;
  const std::string ring = is_emulated(problem.precision)
                               ? fmt::format("EmulatedRealRing<{}>", settled)
                               : fmt::format("RealRing<{}, {}, {}>", number, number_type(schedule), settled);
  return counts(schedule) ? fmt::format("CountedRealRing<{}, {}>", ring, settled) : ring;
}

std::string ring_value(const Schedule& schedule) {
  const Precision& precision = schedule.problem.precision;
  const std::string format = is_emulated(precision) ? format_value(precision) : "";
  if (!counts(schedule)) return fmt::format("Ring{{{}}}", format);
  return fmt::format("Ring{{{{{}}}, tally, limits_of({})}}", format,
                     format.empty() ? number_type(schedule) + "{}" : format);
}

std::string wide_roots_definition(int radix, Scalar compute) {
  std::string roots;
  for (int k = 0; k < radix; ++k) {
    const std::complex<Quad> root = root_of_unity<Quad>(-k, radix);
    const bool is_flat = root.imag() * root.imag() <= root.real() * root.real();
    roots +=
        fmt::format("        {{{}, {}, {}}},\n", limbs_text(root.real(), compute), limbs_text(root.imag(), compute),
                    limbs_text(is_flat ? root.imag() / root.real() : root.real() / root.imag(), compute));
  }
  return roots_struct(radix, "WideRoot<Ring::Real>", roots);
}

std::string planes_definition(const Schedule& schedule, const LaunchPlan& launch) {
  if (schedule.compute != Scalar::f64x2) return {};
  const int64_t scalars = is_butterfly(schedule.problem.op) ? 0 : launch.ticket_byte / bytes_of(Scalar::f64x2);
  return fmt::format("constexpr int kPlane = {};\n\n", ceil_div(scalars, 2));
}

std::string live_text(const Schedule& schedule, const Access& access, std::string_view registers) {
  if (!counts(schedule)) return {};
  std::vector<std::string> bounds;
  bounds.reserve(access.live.size());
  for (const Bound& bound : access.live) bounds.push_back(bound_type(bound));
  return fmt::format("  mark_live<{}>(block, {});\n", fmt::join(bounds, ",\n      "), registers);
}

std::string tensor_count_text(const Schedule& schedule, const Access& load, std::string_view registers) {
  if (!counts(schedule) || load.links.empty() || load.links.back().kind != View::Kind::tensor_product) return {};
  return fmt::format("  count_tensor_sums<{}>(block, {});\n", load.links.back().arguments[0], registers);
}

std::string with_counting(const Schedule& schedule, const LaunchPlan& launch, const std::string& body) {
  if (!counts(schedule)) return body;
  return fmt::format(
      "  if (arguments.only_resets_statistics) return reset_record(arguments, {0});\n"
      "  Tally tally;\n"
      "  {{\n{1}  }}\n"
      "  add_to_record(arguments, {0}, tally);\n",
      launch.options.threads, body);
}

}  // namespace wingbeat::engine
