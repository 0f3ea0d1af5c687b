#include "engine/operators/ntt/evaluation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/ntt/early_twiddles.hpp"
#include "engine/operators/ntt/stages.hpp"

namespace wingbeat::engine {
namespace {

constexpr std::array<std::string_view, 2> kOrderNames{"natural", "reversed"};
constexpr int64_t kLeastCoalescingWidth = 16;

// The transform of one coset's points.
Problem without_extension(Problem problem) {
  problem.own.edit<NttOptions>().extend = 1;
  return problem;
}

// The inverse transform that an interpolating problem opens with.
Problem interpolation_of(const Problem& problem) {
  Problem inverse = without_extension(problem);
  inverse.inverse = true;
  auto& own = inverse.own.edit<NttOptions>();
  own.interpolates = false;
  own.coset = 1;
  own.output_order = Order::natural;
  return inverse;
}

// One formula serves both sides of an interpolating problem. Where only the other side is reversed, this one has no
// use for the copy that ends the axis.
Formula for_side(Formula forward, const NttOptions& own, Side side) {
  if (own.input_order == own.output_order || own.order(side) == Order::reversed) return forward;
  Formula& factors = forward.back().inner;
  if (factors.size() > 1 && factors.back().kind == Node::Kind::copy && !is_cut(factors.back().before))
    factors.pop_back();
  return forward;
}

// An interpolating problem's middle pass has the forward transform's first run, and holds it once for each coset.
Formula with_shortest_run_first(Formula factoring) {
  if (!has_convolution(factoring))
    std::swap(factoring[0].size, std::ranges::min_element(factoring, {}, &Node::size)->size);
  return factoring;
}

}  // namespace

std::vector<Option> Evaluation::options() const {
  constexpr auto kValue = Option::Kind::value;
  constexpr auto kSpectrum = Option::Scope::spectrum;
  return {kInverse,
          {"isigned", Option::Kind::flag},
          {"extend", kValue, kSpectrum},
          {"interpolate", Option::Kind::flag, kSpectrum},
          {"iorder", kValue, kSpectrum},
          {"oorder", kValue, kSpectrum}};
}

void Evaluation::read(const Options& options, Problem& problem) const {
  auto& own = problem.own.edit<NttOptions>();
  own.input_is_signed = options.contains("isigned");
  own.interpolates = options.contains("interpolate");
  if (options.contains("extend")) own.extend = parse_positive(options.at("extend"), "extend", "a factor, like 2");
  for (const Side side : kSides) {
    const std::string_view name = order_option(side);
    (side == Side::input ? own.input_order : own.output_order) =
        options.contains(name) ? parse_name<Order>(options.at(name), name, kOrderNames) : usual_order(problem, side);
  }
  constexpr int64_t kLimit = int64_t{1} << kLog2MaxLength;
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (own.extend > kLimit || transform_length(problem, axis) > kLimit) {
      reject("extend={} takes a length of {} past the limit, 2^{}", own.extend, problem.axes[axis].length,
             kLog2MaxLength);
    }
  }
}

std::string Evaluation::extension_and_orders_text(const Problem& problem) const {
  const NttOptions& own = ntt_of(problem);
  std::string text = own.interpolates ? " interpolate" : "";
  if (own.extend != 1) text += fmt::format(" extend={}", own.extend);
  for (const Side side : kSides) {
    if (own.order(side) != usual_order(problem, side))
      text += fmt::format(" {}={}", order_option(side), kOrderNames.at(static_cast<size_t>(own.order(side))));
  }
  return text;
}

int64_t Evaluation::transform_length(const Problem& problem, size_t axis) const {
  return Transform::transform_length(problem, axis) * ntt_of(problem).extend;
}

Core Evaluation::core(const Problem& problem, size_t axis) const {
  return {.length = engine::transform_length(problem, axis), .cosets = ntt_of(problem).extend};
}

// For the forward graph. An inverse is that graph run backwards, so its two orders change places.
DftForm Evaluation::form(const Problem& problem, size_t axis) const {
  const NttOptions& own = ntt_of(problem);
  const bool reverses_input = own.input_order == Order::reversed && !own.interpolates;
  const bool reverses_output = own.output_order == Order::reversed;
  return {.sign = problem.inverse ? 1 : -1,
          .reverses_signal = problem.inverse ? reverses_output : reverses_input,
          .reverses_bins = problem.inverse ? reverses_input : reverses_output,
          .twisted_length = is_twisted(problem) ? engine::transform_length(problem, axis) : 0,
          .axis = axis};
}

// With one side reversed, each digit of the spectrum takes the place of the signal's digit that it came from.
bool Evaluation::keeps_positions(const Problem& problem) const {
  const NttOptions& own = ntt_of(problem);
  return (own.input_order == own.output_order) == own.interpolates;
}

std::vector<Formula> Evaluation::factorings(const Problem& problem, size_t axis, const FactoringLimits& limits) const {
  const NttOptions& own = ntt_of(problem);
  const DftForm orders = form(problem, axis);
  const auto factorings_of = [&](const Problem& part, const FactoringLimits& within) {
    const bool stays_put =
        own.interpolates ? is_power_of_two(problem.axes[axis].length) : orders.reverses_signal != orders.reverses_bins;
    return ntt_factorings(part, axis, within, stays_put, orders.reverses_signal);
  };
  if (own.extend == 1 && !own.interpolates) return factorings_of(problem, limits);
  // Bluestein's algorithm must be a line's first factor, so it cannot follow the cosets.
  const Problem coset = without_extension(problem);
  if (largest_prime_factor(transform_length(coset, axis)) > largest_ntt_radix(problem.type))
    return factorings_of(problem, limits);
  std::vector<Formula> all = factorings_of(coset, limits);
  if (own.interpolates) {
    // The pass in the middle holds every coset of its tile.
    FactoringLimits shared = limits;
    shared.tile_elements /= own.extend;
    for (const Formula& factoring : factorings_of(coset, shared)) {
      for (const Formula& each : {factoring, with_shortest_run_first(factoring)}) {
        if (std::ranges::count(all, each) == 0) all.push_back(each);
      }
    }
  }
  std::erase_if(all, has_convolution);
  return all;
}

// An interpolating problem's formula is that of its inverse transform, and runs back as the forward one.
SearchSpace Evaluation::formulas(const Problem& problem, const DeviceSpec& spec, size_t breadth) const {
  SearchSpace space = Transform::formulas(problem, spec, breadth);
  const NttOptions& own = ntt_of(problem);
  if (!own.interpolates) return space;
  space.is_mirrored = true;
  space.may_copy_last = false;
  // The accesses to a matrix's columns run along its rows, so they coalesce in any order.
  const auto is_scattered = [&](Side side) {
    return own.order(side) == Order::reversed && std::abs(problem.axes[0].stride(side)) < kLeastCoalescingWidth;
  };
  space.reverses_signal = std::ranges::any_of(kSides, is_scattered);
  space.reverses_bins = false;
  for (Formula& factoring : space.axes[0].all) factoring = reversed(std::move(factoring));
  return space;
}

Graph Evaluation::graph(const Problem& problem, const Formula& formula, const GraphOptions& options) const {
  if (!ntt_of(problem).interpolates) return Transform::graph(problem, formula, options);
  if (formula.size() != 1 || formula[0].kind != Node::Kind::mirror || has_convolution(formula[0].inner))
    reject("with interpolate, the formula is the inverse transform's, without bluestein, in convolve(...)");
  return Transform::graph(problem, reversed(formula[0].inner), options);
}

// The coefficients are never stored, so their runs stay apart and the two transforms share the pass between them.
void Evaluation::add_stages(GraphBuilder& builder, const Problem& problem, const Formula& forward,
                            std::vector<Dim>& lines) const {
  const NttOptions& own = ntt_of(problem);
  if (!own.interpolates) return Transform::add_stages(builder, problem, forward, lines);
  const auto axis = std::ranges::find(forward, Node::Kind::axis, &Node::kind);
  if (axis == forward.end() || length_of(*axis) != problem.axes[0].length || axis->inner[0].kind == Node::Kind::bitrev)
    reject("with interpolate, the formula needs an axis of {} points, without bitrev", problem.axes[0].length);
  split_early(builder, lines[0], axis->inner, {});
  const GraphBuilder::Mark coefficients = builder.mark();
  std::vector<Dim> evaluations = lines;
  Transform::add_stages(builder, interpolation_of(problem), for_side(forward, own, Side::input), evaluations);
  builder.turn_back(coefficients);
  Transform::add_stages(builder, problem, for_side(forward, own, Side::output), lines);
}

void Evaluation::add_padded_axis(Line& line) const {
  line.n = length_of(line.factors);
  Transform::add_padded_axis(line);
}

void Evaluation::add_cosets(Line& line, const DftForm& form) {
  const int64_t cosets = engine::transform_length(line.problem, line.axis) / line.n;
  if (cosets == 1) return line.dft(form);
  require_complex(line.factors);
  GraphBuilder& builder = line.builder;
  const size_t first_stage = builder.graph().stages.size();
  Done done;
  done.append(builder.repeat(cosets), cosets, form);
  const std::vector<Dim> runs = split_early(builder, line.dim, line.factors, form);
  done.append(add_runs(builder, line.dim, line.factors, form, done), line.n, form);
  if (runs.size() > 1 && !form.reverses_signal && builder.cross_twiddle == Cross::folded) {
    const std::span stages = std::span(builder.graph().stages).subspan(first_stage);
    const size_t last_pass_stages = runs_of(line.factors).back().size();
    advance_coset_twiddles(builder.graph(), stages, last_pass_stages, runs.back());
    advance_twiddles(builder.graph(), stages.last(last_pass_stages));
  }
  line.dim = builder.new_dim(done.length);
  builder.merge(line.dim, done.frequency);
}

}  // namespace wingbeat::engine
