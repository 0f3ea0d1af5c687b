#include "tests/transforms/random_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <random>
#include <utility>

#include "engine/problem/layout.hpp"
#include "tests/support/operators.hpp"
#include "tests/transforms/ntt_cases.hpp"

namespace wingbeat::testing {
namespace {

using engine::Axis;
using engine::Norm;
using engine::Problem;
using engine::Scalar;
using engine::Side;

int64_t draw_length(Dice& dice, int64_t longest) {
  if (dice.one_in(12)) return 1;
  const int64_t length = dice.between(std::max<int64_t>(longest / 4, 2), longest);
  if (dice.one_in(2)) return length;
  if (dice.one_in(2)) return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(length)));
  int64_t smooth = 1;
  while (smooth * 2 <= length) smooth *= dice.pick({2, 2, 3, 3, 5, 7, smooth * 13 <= length ? 13 : 2});
  return std::min(smooth, longest);
}

void draw_shape(Dice& dice, int64_t most_points, Problem& problem) {
  const int64_t rank = dice.one_in(4) ? dice.between(4, 8) : dice.pick({1, 1, 1, 2, 2, 3});
  const auto bits = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(most_points)));
  int64_t room = most_points >> dice.between(0, bits / 2);
  int64_t points = 1;
  for (int64_t left = rank; left > 0; --left) {
    const double share = std::min(1.0, dice.pick({0.6, 1.0, 1.5}) / static_cast<double>(left));
    const auto longest = static_cast<int64_t>(std::pow(room, left == 1 ? 1 : share) + 0.25);
    int64_t length = draw_length(dice, std::max<int64_t>(longest, 3));
    if (via(problem) == Via::dct1) length = std::max<int64_t>(length, 2);
    problem.axes.push_back({length});
    room = std::max<int64_t>(room / length, 1);
    points *= length;
  }
  // The error of a handful of values says little, so short transforms always come in a batch.
  problem.batch = {
      {points < 32 ? dice.between(17, 70) : dice.between(1, std::clamp<int64_t>(most_points / points, 1, 9))}};
  while (problem.batch.size() < 3 && 4 * points < most_points && dice.one_in(4)) {
    problem.batch.push_back({dice.between(1, 3)});
  }
}

// Nests the axes in a random order, with gaps and reversals. `rows_stay` keeps the last axis innermost and dense.
void draw_layout(Dice& dice, Side side, bool rows_stay, Problem& problem) {
  std::vector<std::pair<Axis*, int64_t>> nesting;
  for (size_t i = problem.axes.size(); i-- > 0;) {
    nesting.emplace_back(&problem.axes[i], engine::stored_extent(problem, i, side));
  }
  for (Axis& axis : problem.batch) nesting.emplace_back(&axis, axis.length);
  const auto count = static_cast<int64_t>(nesting.size());
  for (int64_t i = rows_stay ? 1 : 0; i < count; ++i) {
    if (dice.one_in(2)) std::swap(nesting[i], nesting[dice.between(i, count - 1)]);
  }
  int64_t stride = 1;
  for (const auto& [axis, extent] : nesting) {
    const bool free = !rows_stay || axis != &problem.axes.back();
    if (free && dice.one_in(3)) stride += dice.between(1, 2);
    axis->stride(side) = free && dice.one_in(5) ? -stride : stride;
    stride *= extent;
  }
}

void draw_layout_in_place(Dice& dice, Problem& problem) {
  const bool real = via(problem) == Via::rfft && !convolution_of(problem);
  const Side spectrum = problem.inverse ? Side::input : Side::output;
  const Side signal = problem.inverse ? Side::output : Side::input;
  draw_layout(dice, spectrum, real, problem);
  for (std::vector<Axis>* axes : {&problem.axes, &problem.batch}) {
    for (Axis& axis : *axes) axis.stride(signal) = axis.stride(spectrum) * (real ? 2 : 1);
  }
  if (real) problem.axes.back().stride(signal) = 1;
}

Problem draw_definition(Dice& dice) {
  Problem problem;
  problem.op = record_of(dice.one_in(3) ? dice.pick({Via::dct1, Via::dct2, Via::dct3, Via::dct4, Via::dst1, Via::dst2,
                                                     Via::dst3, Via::dst4, Via::dht})
                                        : dice.pick({Via::fft, Via::rfft}));
  problem.type = dice.one_in(4) ? dice.pick({Scalar::f16, Scalar::bf16}) : dice.pick({Scalar::f32, Scalar::f64});
  problem.compute = dice.one_in(20) ? Scalar::f64 : engine::default_compute(problem.type);
  problem.inverse = dice.one_in(2);
  problem.in_place = dice.one_in(3);
  problem.pad = !problem.in_place && dice.one_in(6);
  problem.centered = via(problem) == Via::fft && dice.one_in(4);
  problem.norm = dice.pick({Norm::backward, Norm::ortho, Norm::forward, Norm::none});
  if (dice.one_in(6)) problem.scale = dice.pick({-1.0, 0.3, 1.75});
  return problem;
}

Problem draw_transform(Dice& dice, int64_t most_points) {
  Problem problem = draw_definition(dice);
  draw_shape(dice, problem.pad ? most_points / 4 : most_points, problem);
  // Unscaled, many axes would take the result out of f16's range.
  if (problem.type == Scalar::f16 && problem.axes.size() > 3) problem.norm = Norm::ortho;
  return problem;
}

Problem draw_butterfly(Dice& dice) {
  Problem problem;
  problem.op =
      record_of(dice.one_in(2) ? Via::hadamard : dice.pick({Via::subset_zeta, Via::superset_zeta, Via::structured}));
  const bool is_zeta = via(problem) != Via::hadamard && via(problem) != Via::structured;
  problem.type = dice.pick({Scalar::f32, Scalar::f64});
  if (!is_zeta && dice.one_in(2)) problem.type = dice.pick({Scalar::f16, Scalar::bf16});
  if (via(problem) != Via::structured && dice.one_in(is_zeta ? 2 : 4))
    problem.type = dice.pick({Scalar::u32, Scalar::u64});
  problem.inverse = dice.one_in(2);
  problem.in_place = dice.one_in(3);
  problem.pad = !problem.in_place && dice.one_in(6);
  problem.round_each_stage = !engine::is_integer(problem.type) && dice.one_in(6);
  return problem;
}

// The lengths start as powers of two.
void draw_bases(Dice& dice, Problem& problem) {
  for (Axis& axis : problem.axes) {
    const int order = dice.pick({12, 12, 20, 28, 36, 40, 108, 172});
    if (problem.round_each_stage || 4 * axis.length < order || dice.one_in(2)) continue;
    axis.length = order * static_cast<int64_t>(std::bit_floor(std::max<uint64_t>(axis.length / order, 1)));
    if (dice.one_in(3)) edit_butterflies(problem).base.order = order;
    edit_butterflies(problem).transposed = dice.one_in(3);
  }
  if (dice.one_in(5)) {
    edit_butterflies(problem).block = problem.axes.back().length;
    problem.axes.back().length *= dice.between(1, 3);
  }
}

// Rotations with a little stretch keep every result well inside f16's range.
std::array<double, 4> draw_matrix(Dice& dice) {
  const auto [cosine, sine] =
      dice.pick<std::pair<double, double>>({{0.8, 0.6}, {-0.28, 0.96}, {0.6, -0.8}, {1, 0.125}});
  const double stretch = dice.pick({1.0, -1.0, 0.875, 1.1});
  return {cosine, sine, -sine * stretch, cosine * stretch};
}

Problem with_arithmetic(Dice& dice, Problem problem) {
  problem.compute = engine::default_compute(problem.type);
  if (engine::is_integer(problem.type)) {
    if (via(problem) == Via::hadamard) problem.norm = Norm::none;
    return problem;
  }
  if (dice.one_in(8)) problem.compute = problem.type == Scalar::f16 && dice.one_in(2) ? Scalar::f16 : Scalar::f64;
  if (dice.one_in(6)) problem.scale = dice.pick({-1.0, 0.3, 1.75});
  if (via(problem) == Via::hadamard) problem.norm = dice.pick({Norm::backward, Norm::ortho, Norm::forward, Norm::none});
  if (via(problem) != Via::structured) return problem;
  int stages = 0;
  for (const Axis& axis : problem.axes) stages += std::bit_width(static_cast<uint64_t>(axis.length - 1));
  edit_butterflies(problem).matrices.resize(dice.one_in(2) ? 1 : std::max(stages, 1));
  for (auto& matrix : edit_butterflies(problem).matrices) matrix = draw_matrix(dice);
  return problem;
}

// A type and its moduli, as a problem to build on. Every prime has roots of order 2^17.
Problem draw_ring(Dice& dice) {
  if (dice.one_in(2)) {
    return engine::parse_problem(fmt::format(
        "ntt 1 {}",
        dice.pick({"u32 field=babybear", "u32 field=babybear-sppark", "u32 field=koalabear", "u64 field=goldilocks",
                   "u64 field=goldilocks-plonky2", "u64 field=babybear", "u256 field=bn254"})));
  }
  const int word = dice.one_in(10) ? 256 : dice.pick({32, 64, 64});
  const auto fitting = std::count_if(std::begin(kClassPrimes), std::end(kClassPrimes),
                                     [&](ClassPrime prime) { return prime.bits <= word; });
  const int count = dice.pick({1, 1, 2, 3});
  std::string moduli;
  for (int i = 0; i < count; ++i)
    moduli += fmt::format("{}{}", i > 0 ? "," : "", kClassPrimes[dice.between(0, fitting - 1)].modulus);
  return engine::parse_problem(fmt::format("ntt 1 u{} modulus={} batch={}", word, moduli, count));
}

// The largest length up to `longest` that is a power of two times a small odd factor which every modulus admits.
int64_t ntt_length(Dice& dice, const Problem& problem, int64_t longest) {
  int64_t length = dice.one_in(3) ? dice.pick({3, 3, 5, 9, 13, 15, 17, 127, 257}) : 1;
  for (const engine::Natural& modulus : ntt_of(problem).moduli) {
    if (modulus % length != 1 || length > longest) length = 1;
  }
  while (2 * length <= longest) length *= 2;
  return length;
}

void draw_ntt_options(Dice& dice, Problem& problem) {
  engine::NttOptions& ntt = edit_ntt(problem);
  problem.inverse = dice.one_in(2);
  problem.in_place = dice.one_in(3);
  problem.pad = !problem.in_place && dice.one_in(6);
  if (!problem.in_place && !problem.inverse && dice.one_in(3)) ntt.extend = dice.pick({2, 2, 4});
  if (dice.one_in(4)) problem.norm = Norm::none;
  ntt.negacyclic = dice.one_in(2);
  ntt.smallest_root = ntt.field.empty() && dice.one_in(3);
  if (dice.one_in(3)) ntt.coset = dice.between(2, 1000);
  if (dice.one_in(5)) {
    ntt.scale = dice.between(1, int64_t{1} << 40);
    ntt.scale_is_negative = dice.one_in(2);
  }
  ntt.input_is_signed = problem.type != Scalar::u256 && dice.one_in(3);
}

Problem draw_via(Dice& dice) {
  const Via op = dice.one_in(4) ? dice.pick({Via::hadamard, Via::subset_zeta, Via::superset_zeta})
                                : dice.pick({Via::fft, Via::rfft, Via::ntt});
  if (op == Via::ntt) {
    Problem problem = draw_ring(dice);
    problem.axes.clear();
    edit_ntt(problem).negacyclic = dice.one_in(4);
    if (dice.one_in(6)) edit_ntt(problem).coset = dice.between(2, 1000);
    return problem;
  }
  Problem problem{.op = record_of(op), .type = dice.pick({Scalar::f32, Scalar::f32, Scalar::f64})};
  if (op <= Via::hadamard && dice.one_in(4)) problem.type = dice.pick({Scalar::f16, Scalar::bf16});
  if (engine::is_butterfly(problem) && dice.one_in(2)) {
    problem.type = op == Via::hadamard ? Scalar::u32 : dice.pick({Scalar::u32, Scalar::u64});
  }
  return problem;
}

// Short filters are as likely as long ones, and in a linear mode the filter may be the larger.
std::vector<int64_t> draw_filter(Dice& dice, const Problem& problem, bool is_cyclic) {
  const int64_t kind = dice.between(0, is_cyclic || problem.axes.size() > 3 ? 5 : 6);
  std::vector<int64_t> filter;
  for (const Axis& axis : problem.axes) {
    const int64_t longest = kind < 2 ? std::min<int64_t>(axis.length, 20) : axis.length;
    filter.push_back(kind < 4 ? dice.between(1, longest) : axis.length + (kind == 6 ? dice.between(0, 9) : 0));
  }
  return filter;
}

// The problem has its shape, ring and batch.
std::string draw_convolution(Dice& dice, const Problem& problem, bool must_be_cyclic) {
  const bool is_cyclic = must_be_cyclic || dice.one_in(3);
  const std::vector<int64_t> filter = draw_filter(dice, problem, is_cyclic);
  std::string text =
      fmt::format("convolve {} {} via={} batch={} filter={}", fmt::join(engine::lengths_of(problem.axes), "x"),
                  engine::name_of(problem.type), engine::name_of(problem.op),
                  fmt::join(engine::lengths_of(problem.batch), "x"), fmt::join(filter, "x"));
  if (!is_cyclic) text += fmt::format(" mode={}", dice.pick({"full", "same", "valid"}));
  if (is_cyclic && dice.one_in(3)) text += " inplace";
  if (dice.one_in(2)) text += " correlate";
  if (dice.one_in(2)) text += fmt::format(" filters={}", dice.pick<int64_t>({2, 3, engine::transform_count(problem)}));
  if (via(problem) != Via::ntt) {
    const bool scales = via(problem) <= Via::hadamard && !engine::is_integer(problem.type);
    return scales && dice.one_in(5) ? text + " scale=-0.3" : text;
  }
  const engine::NttOptions& ntt = ntt_of(problem);
  std::vector<std::string> moduli(ntt.moduli.size());
  std::transform(ntt.moduli.begin(), ntt.moduli.end(), moduli.begin(), [](const auto& p) { return to_text(p); });
  text += ntt.field.empty() ? fmt::format(" modulus={}", fmt::join(moduli, ",")) : " field=" + ntt.field;
  if (problem.type != Scalar::u256) text += dice.pick({"", "", " isigned", " fsigned", " isigned fsigned"});
  return text + fmt::format("{} coset={} scale={}", ntt.negacyclic ? " negacyclic" : "", to_text(ntt.coset),
                            dice.pick({1, 1, 1, -77}));
}

}  // namespace

Case laid_out(Dice& dice, Problem problem, uint64_t seed) {
  problem = engine::with_packed_strides(problem);
  if (problem.in_place) {
    if (dice.one_in(2)) draw_layout_in_place(dice, problem);
  } else {
    if (dice.one_in(2)) draw_layout(dice, Side::input, false, problem);
    if (dice.one_in(2)) draw_layout(dice, Side::output, false, problem);
    // Frames that slide along one signal.
    if (dice.one_in(10)) problem.batch.front().input_stride = dice.between(0, 5);
  }
  return {.problem = engine::to_text(problem), .misaligned = dice.one_in(4), .seed = seed};
}

Case random_case(uint64_t seed, int64_t most_points) {
  Dice dice(seed);
  return laid_out(dice, draw_transform(dice, most_points), seed);
}

Case random_pruned_case(uint64_t seed, int64_t most_points) {
  Dice dice(seed);
  Problem problem = draw_transform(dice, most_points);
  problem.in_place = problem.pad = false;
  problem.conjugates = via(problem) == Via::rfft && dice.one_in(3);
  std::string text = engine::to_text(engine::with_packed_strides(problem));
  for (const Side side : engine::kSides) {
    std::vector<int64_t> extents;
    for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
      // The error of a handful of values says little, so a side keeps a third of each axis.
      const int64_t whole = engine::stored_extent(problem, axis, side);
      extents.push_back(dice.one_in(4) ? whole : dice.between((whole + 2) / 3, whole));
    }
    const char* const spectrum = !problem.centered && dice.one_in(3) ? "bins" : "modes";
    text += fmt::format(" {}={}", is_spectrum(problem, side) ? spectrum : "samples", fmt::join(extents, "x"));
  }
  return laid_out(dice, engine::parse_problem(text), seed);
}

Case random_butterfly_case(uint64_t seed, int64_t most_points) {
  Dice dice(seed);
  Problem problem = draw_butterfly(dice);
  draw_shape(dice, problem.pad ? most_points / 8 : most_points, problem);
  if (problem.pad) return laid_out(dice, with_arithmetic(dice, problem), seed);
  for (Axis& axis : problem.axes)
    axis.length = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(axis.length)));
  if (via(problem) == Via::hadamard) draw_bases(dice, problem);
  return laid_out(dice, with_arithmetic(dice, problem), seed);
}

Case random_convolution_case(uint64_t seed, int64_t most_points) {
  Dice dice(seed);
  Problem problem = draw_via(dice);
  const bool is_twisted = ntt_of(problem).negacyclic || ntt_of(problem).coset != 1;
  draw_shape(dice, via(problem) == Via::ntt ? std::min<int64_t>(most_points, 1 << 15) : most_points, problem);
  // Padding multiplies every axis.
  if (problem.axes.size() > 4 && !engine::is_butterfly(problem)) problem.axes.resize(4);
  for (Axis& axis : problem.axes) {
    if (engine::is_butterfly(problem) || is_twisted) axis.length = std::bit_floor<uint64_t>(axis.length);
  }
  problem.batch.back().length *= std::max<int64_t>(std::ssize(ntt_of(problem).moduli), 1);
  const std::string text = draw_convolution(dice, problem, is_twisted || engine::is_butterfly(problem));
  return laid_out(dice, engine::parse_problem(text), seed);
}

Case random_ntt_case(uint64_t seed, int64_t most_points) {
  Dice dice(seed);
  Problem problem = draw_ring(dice);
  draw_ntt_options(dice, problem);
  problem.axes.clear();
  const int64_t growth = ntt_of(problem).extend * (problem.pad ? 2 : 1);
  draw_shape(dice, std::min<int64_t>(most_points, 1 << 16) / growth, problem);
  // Extension and padding multiply every axis.
  if (growth > 1 && problem.axes.size() > 2) problem.axes.resize(2);
  bool reversible = true;
  for (Axis& axis : problem.axes) {
    if (!problem.pad) axis.length = ntt_length(dice, problem, axis.length);
    reversible = reversible && std::has_single_bit(static_cast<uint64_t>(axis.length));
  }
  for (engine::Order* order : {&edit_ntt(problem).input_order, &edit_ntt(problem).output_order}) {
    const bool is_spectrum = (order == &edit_ntt(problem).output_order) != problem.inverse;
    if ((reversible || (problem.pad && is_spectrum)) && dice.one_in(2)) *order = engine::Order::reversed;
  }
  problem.batch[dice.between(0, std::ssize(problem.batch) - 1)].length *= std::ssize(ntt_of(problem).moduli);
  Case drawn = laid_out(dice, problem, seed);
  drawn.worst_case = dice.one_in(2);
  return drawn;
}

}  // namespace wingbeat::testing
