#include "engine/operators/ntt/definition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/ntt/presets.hpp"
#include "engine/operators/transform.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/names.hpp"

namespace wingbeat::engine {
namespace {

int64_t axis_order(const Problem& problem, size_t axis) {
  return transform_length(problem, axis) * (ntt_of(problem).negacyclic ? 2 : 1);
}

// The order of root=. It is at most twice the element count, so it cannot overflow.
int64_t common_order(const Problem& problem) {
  int64_t order = 1;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) order = std::lcm(order, axis_order(problem, axis));
  return order;
}

// A modulus as a message names it.
std::string modulus_text(const Problem& problem, const Natural& modulus) {
  return ntt_of(problem).field.empty() ? "modulus " + to_text(modulus) : "field=" + ntt_of(problem).field;
}

void check_modulus(const Problem& problem, const Natural& modulus) {
  const int bits = modulus.bits();
  if (bits > kMaxModulusBits) {
    reject("{} has {} bits, and the limit is {}", modulus_text(problem, modulus), bits, kMaxModulusBits);
  }
  if (bits > 8 * bytes_of(problem.type)) {
    reject("{} needs {} bits, so it does not fit {}: use {}", modulus_text(problem, modulus), bits,
           name_of(problem.type), bits > 64 ? "u256" : "u64");
  }
  if (ntt_of(problem).field.empty() && !is_odd_prime(modulus)) {
    reject("modulus {} is not an odd prime: use one, or list a composite's prime factors as modulus=P0,P1",
           to_text(modulus));
  }
}

void check_standard(const Problem& problem) {
  if (problem.type == Scalar::u256 || lengths_of(problem.axes) != std::vector{kStandardLength}) {
    reject(
        "field={} is the standard's transform, so it needs the shape {}, in u32 or u64: for another, give modulus={}",
        ntt_of(problem).field, kStandardLength, to_text(ntt_of(problem).moduli.front()));
  }
}

// "2^27 * 3 * 5", with whatever has no small factor last.
std::string small_factors_text(Natural n) {
  constexpr uint64_t kLargestTrial = 1 << 12;
  std::vector<std::string> factors;
  for (uint64_t trial = 2; trial <= kLargestTrial && n != 1; ++trial) {
    int exponent = 0;
    for (; n % trial == 0; n = n / trial) ++exponent;
    if (exponent > 0)
      factors.push_back(exponent == 1 ? fmt::format("{}", trial) : fmt::format("{}^{}", trial, exponent));
  }
  if (n != 1) factors.push_back(to_text(n));
  return fmt::format("{}", fmt::join(factors, " * "));
}

void check_order(const Problem& problem, const PrimeField& field, size_t axis) {
  const int64_t order = axis_order(problem, axis);
  if (field.has_order(order)) return;
  const int64_t length = transform_length(problem, axis);
  const int64_t padded = int64_t{1} << ceil_log2(problem.axes[axis].length);
  const bool pad_helps =
      !problem.pad && !convolution_of(problem) && field.has_order(order / problem.axes[axis].length * padded);
  reject(
      "{} has no root of order {}, which a {}transform of {} points needs: the order must divide p - 1 = {}. {}",
      modulus_text(problem, field.modulus()), order, ntt_of(problem).negacyclic ? "negacyclic " : "", length,
      small_factors_text(field.modulus() - 1),
      fmt::format("{} another length, or a prime that is 1 modulo {}", pad_helps ? "Add pad, or use" : "Use", order));
}

void check_large_factors(const Problem& problem, int64_t length) {
  const int64_t largest = largest_ntt_radix(problem.type);
  const int64_t rough = rough_part(length, largest);
  if (rough == 1 || bluestein_length(problem, rough) > 0) return;
  reject(
      "a length of {} has the factor {}, made of primes over {}, so it needs Bluestein's algorithm and a second order "
      "of at least {} with no prime factor over 7, but none divides {}p - 1: use a length with smaller factors, or a "
      "prime with more twos in p - 1",
      length, rough, largest, 2 * rough - 2, ntt_of(problem).moduli.size() > 1 ? "every " : "");
}

void check_reversal(const Problem& problem, size_t axis, Side side) {
  if (ntt_of(problem).order(side) == Order::natural) return;
  for (const int64_t length : {stored_extent(problem, axis, side), transform_length(problem, axis)}) {
    if (!is_power_of_two(length)) {
      reject("{}=reversed needs power-of-two lengths, and {} is not one: use natural order", order_option(side),
             length);
    }
  }
}

void check_root(const Problem& problem, const PrimeField& field, const Natural& root) {
  const int64_t order = common_order(problem);
  if (root >= field.modulus()) {
    reject("root {} is not reduced: give it under the modulus, {}", to_text(root), to_text(field.modulus()));
  }
  if (field.is_root_of_order(root, order)) return;
  // Mistaking psi for its square, or the field's largest root for this length's, is the usual slip.
  std::string found;
  Natural power = root;
  for (int twos = 0; twos < 62 && found.empty(); ++twos, power = field.multiply(power, power)) {
    if (power == 1) found = fmt::format(", but order {}", int64_t{1} << twos);
  }
  reject("root {} does not have order {}{} under {}{}: give one that has, not in Montgomery form, or leave root= out",
         to_text(root), order, ntt_of(problem).negacyclic ? " (twice the length, for negacyclic)" : "",
         modulus_text(problem, field.modulus()), found);
}

void check_roots(const Problem& problem, const PrimeField& field, size_t modulus_index) {
  const NttOptions& ntt = ntt_of(problem);
  if (!ntt.roots.empty()) check_root(problem, field, ntt.roots[modulus_index]);
  if (ntt.smallest_root &&
      field.smallest_root_work(common_order(problem)) * double(ntt.moduli.size()) > kMostSmallestRootWork) {
    reject(
        "root=smallest has to compare all the roots of order {} under {}, which takes too long: give the value as "
        "root=R, or leave root= out",
        common_order(problem), modulus_text(problem, field.modulus()));
  }
  if (field.reduce(ntt.coset) == 0) {
    reject("coset={} is zero under {}: give a non-zero shift", to_text(ntt.coset),
           modulus_text(problem, field.modulus()));
  }
}

void check_input_steps(const Problem& problem) {
  if (ends_of(problem).window) reject("window= does not apply to residues: use load= code, or coset= in an ntt");
  const std::optional<StoredType>& stored = ends_of(problem).at(Side::input).type;
  if (!stored || ends_of(problem).at(Side::input).code) return;
  constexpr std::array kWholeNumbers{Scalar::u8, Scalar::u32, Scalar::i8, Scalar::i16, Scalar::i32};
  if (std::ranges::count(kWholeNumbers, stored->scalar) == 0) {
    reject(
        "{} takes whole numbers that fit {}, which itype={} need not hold: use u8, u32, i8, i16 or i32, or give "
        "load= code",
        name_of(&transform_of(problem)), name_of(problem.type), type_text(*stored));
  }
  if (ntt_of(problem).input_is_signed)
    reject("itype={} says whether the input is signed: leave isigned out", type_text(*stored));
}

// The largest whole number that the type holds along with all smaller ones.
uint64_t largest_whole_number(Scalar type) {
  if (is_signed_integer(type)) return (uint64_t{1} << (8 * bytes_of(type) - 1)) - 1;
  if (type == Scalar::u8 || is_integer(type)) return UINT64_MAX >> (64 - 8 * bytes_of(type));
  constexpr std::pair<Scalar, int> kSignificantBits[] = {
      {Scalar::f8e5m2, 3}, {Scalar::f8e4m3, 4}, {Scalar::bf16, 8}, {Scalar::f16, 11}, {Scalar::f32, 24}};
  for (const auto& [scalar, bits] : kSignificantBits) {
    if (scalar == type) return uint64_t{1} << bits;
  }
  return uint64_t{1} << std::numeric_limits<double>::digits;
}

void check_output_type(const Problem& problem) {
  const Ends::OneSide& output = ends_of(problem).at(Side::output);
  if (!output.type || output.code || problem.type == Scalar::u256) return;
  for (const Natural& modulus : ntt_of(problem).moduli) {
    if (Natural(largest_whole_number(output.type->scalar)) < modulus - 1) {
      reject("otype={} cannot hold every residue modulo {}: use a wider type, or give store= code",
             type_text(*output.type), to_text(modulus));
    }
  }
}

}  // namespace

Natural defining_root(const Problem& problem, size_t modulus_index, size_t axis) {
  const NttOptions& ntt = ntt_of(problem);
  const FieldPreset* const preset = find_preset(ntt.field);
  if (preset != nullptr && preset->is_standard) return preset->root;
  const PrimeField field(ntt.moduli.at(modulus_index));
  const int64_t order = axis_order(problem, axis);
  if (ntt.smallest_root || !ntt.roots.empty()) {
    const int64_t common = common_order(problem);
    return field.power(ntt.smallest_root ? field.smallest_root(common) : ntt.roots.at(modulus_index), common / order);
  }
  if (preset == nullptr || !is_power_of_two(order)) return field.default_root(order);
  if (preset->root == 0) return field.root_from(preset->generator, order);
  return field.power(preset->root, (int64_t{1} << preset->two_adicity) / order);
}

AxisRoots axis_roots(const Problem& problem, size_t modulus_index, size_t axis) {
  if (is_standard_field(ntt_of(problem).field))
    return axis_roots(with_standard_spelled_out(problem), modulus_index, axis);
  const PrimeField field(ntt_of(problem).moduli.at(modulus_index));
  const Natural root = defining_root(problem, modulus_index, axis);
  const Natural coset = field.reduce(ntt_of(problem).coset);
  if (!ntt_of(problem).negacyclic) return {root, coset};
  return {field.multiply(root, root), field.multiply(coset, root)};
}

bool is_twisted(const Problem& problem) {
  return ntt_of(problem).negacyclic || ntt_of(problem).coset != 1 || is_standard_field(ntt_of(problem).field);
}

bool has_signed_input(const Problem& problem) {
  const bool is_signed_type = is_signed_integer(stored_type(problem, Side::input).scalar);
  return ntt_of(problem).input_is_signed || (is_signed_type && !ends_of(problem).at(Side::input).code);
}

Natural ntt_scale(const Problem& problem, size_t modulus_index) {
  if (is_standard_field(ntt_of(problem).field)) return ntt_scale(with_standard_spelled_out(problem), modulus_index);
  const PrimeField field(ntt_of(problem).moduli.at(modulus_index));
  const Natural magnitude = field.reduce(ntt_of(problem).scale);
  const Natural scale = ntt_of(problem).scale_is_negative ? field.subtract(0, magnitude) : magnitude;
  const Convolution* const convolution = convolution_of(problem);
  const bool inverts = problem.inverse || ntt_of(problem).interpolates || ends_of(problem).between;
  if (convolution != nullptr ? !convolution->prepares : !inverts || problem.norm == Norm::none) return scale;
  uint64_t points = 1;
  for (size_t axis = convolution != nullptr && convolution->is_paired ? 1 : 0; axis < problem.axes.size(); ++axis)
    points *= transform_length(problem, axis) / ntt_of(problem).extend;
  return field.multiply(scale, field.inverse(field.reduce(points)));
}

bool has_common_order(const Problem& problem, int64_t order) {
  const std::vector<Natural>& moduli = ntt_of(problem).moduli;
  return std::all_of(moduli.begin(), moduli.end(), [&](const Natural& p) { return (p - 1) % order == 0; });
}

std::vector<int64_t> orders_up_to(const Problem& problem, int64_t least, int64_t largest_prime) {
  std::vector<int64_t> orders{1};
  for (int64_t prime = 2; prime <= largest_prime; ++prime) {
    if (!is_prime(prime)) continue;
    // Powers of different primes divide independently, so the moduli are asked only about those.
    int64_t power = 1;
    while (power < least && has_common_order(problem, power * prime)) power *= prime;
    for (size_t index = 0; index < orders.size(); ++index) {
      if (orders[index] < least && orders[index] % power != 0) orders.push_back(orders[index] * prime);
    }
  }
  std::sort(orders.begin(), orders.end());
  orders.erase(std::min(std::lower_bound(orders.begin(), orders.end(), least), orders.end() - 1) + 1, orders.end());
  return orders;
}

int64_t bluestein_length(const Problem& problem, int64_t n) {
  const int64_t order = orders_up_to(problem, 2 * n - 2, 7).back();
  return order < 2 * n - 2 ? 0 : order;
}

Problem with_standard_spelled_out(Problem problem) {
  if (!is_standard_field(ntt_of(problem).field)) return problem;
  auto& ntt = problem.own.edit<NttOptions>();
  const FieldPreset& preset = *find_preset(ntt.field);
  ntt.field.clear();
  ntt.roots = {preset.root};
  ntt.negacyclic = true;
  if (!convolution_of(problem)) (problem.inverse ? ntt.input_order : ntt.output_order) = Order::reversed;
  // ML-KEM's field has no root of order 512, so it transforms the even and the odd coefficients apart.
  Axis& axis = problem.axes.front();
  const int64_t parts = 2 * axis.length >> preset.two_adicity;
  const Axis parity{parts, axis.input_stride, axis.output_stride};
  axis = {axis.length / parts, axis.input_stride * parts, axis.output_stride * parts};
  if (!convolution_of(problem)) {
    problem.batch.push_back(parity);
  } else if (parts > 1) {
    problem.axes.insert(problem.axes.begin(), parity);
    auto& convolution = problem.own.edit<Convolution>();
    convolution.filter = convolution.segment = lengths_of(problem.axes);
    convolution.is_paired = true;
  }
  return problem;
}

void validate_moduli(const Problem& problem) {
  const std::vector<Natural>& moduli = ntt_of(problem).moduli;
  if (moduli.empty()) reject("ntt needs a prime: give modulus=P, or a preset such as field=goldilocks");
  for (const Natural& modulus : moduli) check_modulus(problem, modulus);
}

void validate_residue_steps(const Problem& problem) {
  check_input_steps(problem);
  check_output_type(problem);
}

void validate_extension(const Problem& problem) {
  const NttOptions& ntt = ntt_of(problem);
  if (ntt.extend > 1 && problem.inverse) {
    reject("extend= is forward only: to undo it, invert all the points and keep the first coefficients");
  }
  if (!ntt.interpolates) return;
  if (problem.inverse || problem.pad || ntt.negacyclic || problem.axes.size() > 1) {
    reject("interpolate takes one axis, and no inverse, pad or negacyclic: use an inverse plan and then a forward one");
  }
  if (ntt.extend > kMaxInterpolatedCosets) {
    reject("with interpolate, extend= is {} at most: for {}, use an inverse plan and then a forward one",
           kMaxInterpolatedCosets, ntt.extend);
  }
  if (const int64_t largest = largest_ntt_radix(problem.type); largest_prime_factor(problem.axes[0].length) > largest) {
    reject(
        "interpolate needs a length with no prime factor over {}: for {}, use an inverse plan and then a forward one",
        largest, problem.axes[0].length);
  }
}

void validate_ntt(const Problem& problem) {
  const NttOptions& ntt = ntt_of(problem);
  validate_moduli(problem);
  validate_residue_steps(problem);
  if (problem.norm != Norm::backward && problem.norm != Norm::none) {
    reject("norm={} does not apply to ntt: use backward or none, and scale= for any other factor",
           name_of(problem.norm));
  }
  if (problem.type == Scalar::u256 && (ntt.input_is_signed || ntt.filter_is_signed))
    reject("isigned and fsigned apply to u32 and u64, not to u256: give each negative value as p minus its size");
  if (is_standard_field(ntt.field)) return check_standard(problem);
  validate_extension(problem);
  if (!ntt.roots.empty() && ntt.roots.size() != ntt.moduli.size()) {
    reject("root= has {} value(s) and needs {}, one for each modulus", ntt.roots.size(), ntt.moduli.size());
  }
  for (size_t index = 0; index < ntt.moduli.size(); ++index) {
    const PrimeField field(ntt.moduli[index]);
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) check_order(problem, field, axis);
    check_roots(problem, field, index);
  }
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    check_large_factors(problem, transform_length(problem, axis));
    for (const Side side : kSides) check_reversal(problem, axis, side);
  }
}

}  // namespace wingbeat::engine
