// The records of roundtrip, one for each transform that it can go by.
//
// One formula is built twice, as the transform and as its opposite, and one of the two runs backwards. So the way there
// ends with the digits that the way back starts with, and the caller's code runs between them on the same registers.
// The fields are one more batch axis, except in that stage, where each thread holds them all.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "engine/common/code_text.hpp"
#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/extents.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/operators/ntt/presets.hpp"
#include "engine/operators/there_and_back.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/validate.hpp"

namespace wingbeat::engine {
namespace {

// The plain transform that makes one half of the trip. Its last batch axis counts the fields on that side.
Problem half_of(const Problem& trip, Side side) {
  Problem half = trip;
  half.op = &transform_of(trip);
  half.inverse = trip.inverse != (side == Side::output);
  half.scale = side == Side::output ? trip.scale : 1;
  half.batch.push_back({field_count(trip, side)});
  half.fields = {1, 1};
  half.fusion = {};
  return half;
}

// A complex transform runs as well either way. Backwards, it turns round on the last axis, where a tile of every field
// needs no columns to coalesce.
bool starts_backwards(const Problem& trip) {
  return goes_by(trip, fft_operator()) || transform_of(trip).runs_backwards(half_of(trip, Side::input));
}

Graph half_graph(const Problem& trip, Side side, const Formula& there, const GraphOptions& options) {
  const Problem half = half_of(trip, side);
  return transform_of(trip).directed_graph(
      half, side == Side::input ? there : reversed(there), options,
      {.runs_backwards = starts_backwards(trip) == (side == Side::input), .is_mirrored = true});
}

// Whether each of the last stage's registers is an element of the result, or two neighbouring reals.
bool holds_results(const Stage& stage) {
  const std::vector<Definition>& definitions = stage.write().definitions;
  return std::ranges::all_of(definitions, [&](const Definition& made) {
    const auto is_part = [&](const Definition& outer) {
      return std::ranges::any_of(outer.parts,
                                 [&](const Term& part) { return part.dim == made.whole && part.weight > 1; });
    };
    return !made.view || (made.view->kind == View::Kind::pairs && std::ranges::none_of(definitions, is_part));
  });
}

Between between_of(const Problem& trip, const Graph& there) {
  const Array& middle = there.arrays[there.output];
  const Stage& stage = there.stages.back();
  const Problem half = half_of(trip, Side::input);
  Between between{.fields = trip.fields,
                  .is_paired = stage.is_complex && !middle.is_complex,
                  .reads_arrays = !places_of("pointer", bare_code(ends_of(trip).between->text)).empty(),
                  .scale = half.op->scale(half) * there.gain};
  EndSteps& steps = between.steps;
  steps = {.real = trip.compute,
           .code = {trip.fusion.ends, &ends_of(trip).between->text},
           .code_takes_complex = middle.is_complex,
           .shape = callers_shape(half, Side::output)};
  int64_t rows = 1;
  for (size_t axis = trip.batch.size(); axis-- > 0; rows *= trip.batch[axis].length)
    steps.row.push_back({middle.dims[axis], rows});
  for (const Dim line : std::span(middle.dims).subspan(half.batch.size())) {
    Sum& position = steps.positions.emplace_back(Sum{{line, 1}});
    for (const Definition& made : stage.write().definitions)
      substitute(position, made.whole, made.view ? Sum{{made.parts[0].dim, 2}} : made.parts);
  }
  return between;
}

// The halves number their dimensions alike. This gives the way back a dimension of its own for its count of fields.
Dim recount_fields(Graph& there, Graph& back, Dim field) {
  if (there.extent(field) == back.extent(field)) return field;
  const auto own = static_cast<Dim>(there.dims.size());
  there.dims.push_back({back.extent(field), field});
  for (Stage& stage : back.stages) std::ranges::replace(stage.digits, field, own);
  for (Array& array : back.arrays) std::ranges::replace(array.dims, field, own);
  return own;
}

// The stage has registers for the larger count. A view leaves the spare ones out on the other side.
void hold_all_fields(Graph& graph, Stage& stage) {
  const auto [taken, given] = graph.fields;
  const bool grows = graph.extent(given) > graph.extent(taken);
  stage.fields = grows ? given : taken;
  if (taken == given) return;
  std::ranges::replace(stage.digits, taken, stage.fields);
  const Dim fewer = grows ? taken : given;
  std::vector<Definition>& definitions = (grows ? stage.read() : stage.write()).definitions;
  definitions.insert(definitions.begin(),
                     {fewer, {{stage.fields, 1}}, View{View::Kind::zero_extended, {graph.extent(fewer)}}});
}

void read_fields(std::string_view text, Problem& problem) {
  const std::vector<int64_t> counts = parse_integers(text, ',', "fields=");
  if (counts.size() != 2)
    reject("fields= cannot be {}: write the input's count and the output's, like 2,1", shown(text));
  for (size_t side = 0; side < counts.size(); ++side) {
    if (counts[side] < 1 || counts[side] > wb::kMostFields)
      reject("fields= has a count of {}: a side has 1 to {} fields", counts[side], wb::kMostFields);
    problem.fields.at(side) = static_cast<int>(counts[side]);
  }
}

bool is_modular(const Transform& via) { return &via == &ntt_operator(); }

class Roundtrip final : public ThereAndBack {
 public:
  explicit Roundtrip(const Transform& via = fft_operator())
      : ThereAndBack({.name = "roundtrip",
                      .types = is_modular(via) ? via.facts.types : kHardwareFloats,
                      .period_factor = 0,
                      .adjoint = ""},
                     via) {}

  const Operator& variant(const Options& options) const override {
    static const auto& variants =
        *new std::array{Roundtrip(fft_operator()),  Roundtrip(rfft_operator()),     Roundtrip(dct1_operator()),
                        Roundtrip(dct2_operator()), Roundtrip(dct3_operator()),     Roundtrip(dct4_operator()),
                        Roundtrip(dst1_operator()), Roundtrip(dst2_operator()),     Roundtrip(dst3_operator()),
                        Roundtrip(dst4_operator()), Roundtrip(hadamard_operator()), Roundtrip(ntt_operator())};
    return variant_by_via(variants, options);
  }

  std::vector<Option> options() const override {
    std::vector<Option> all{kInverse, kNorm, {"via"}, {"fields"}, {"between", Option::Kind::file}};
    if (is_modular(via_)) {
      std::ranges::copy_if(via_.options(), std::back_inserter(all),
                           [](const Option& option) { return option.scope == Option::Scope::always; });
      return all;
    }
    all.push_back(kCompute);
    if (&via_ != &hadamard_operator()) all.insert(all.end(), {kSamples, kModes});
    return all;
  }

  void read(const Options& options, Problem& problem) const override {
    // One table carries an ntt's scale, and the inverse transform needs that.
    if (is_modular(via_) && options.contains("scale"))
      reject("scale= does not apply to roundtrip via=ntt: multiply in the between= code");
    via_.read(options, problem);
    if (options.contains("fields")) read_fields(options.at("fields"), problem);
  }

  std::string leading_text(const Problem& problem) const override {
    const std::string via = fmt::format(" via={}", inner_name());
    return has_several_fields(problem) ? fmt::format("{} fields={}", via, fmt::join(problem.fields, ",")) : via;
  }

  void check(const Problem& problem) const override {
    if (!ends_of(problem).between) reject("roundtrip needs between=, the code that runs between its two transforms");
    if (has_steps(problem, Side::input) || has_steps(problem, Side::output) || ends_of(problem).group != 0)
      reject("roundtrip takes no load or store steps: leave them out, or do their work in the between= code");
    check_hardware_arithmetic(problem);
    if (is_standard_field(ntt_of(problem).field))
      reject("field={} does not apply to roundtrip: give its modulus=, or use convolve", ntt_of(problem).field);
    for (const Axis& axis : problem.axes) {
      if (&via_ == &hadamard_operator() && !is_power_of_two(axis.length))
        reject("via=hadamard needs power-of-two lengths, and {} is not one: extend the fields with zeros", axis.length);
    }
    for (const Side side : kSides) {
      const Problem half = half_of(problem, side);
      check_element_count(half, lengths_of(half.batch));
      via_.check(half);
    }
  }

  void check_in_place(const Problem& /*problem*/) const override { reject("roundtrip cannot be inplace: drop that"); }

  int64_t extent(const Problem& problem, size_t axis, Side /*side*/) const override {
    return kept_extent(problem, axis, Side::input);
  }
  StoredType element(const Problem& problem, Side /*side*/) const override {
    return via_.element(problem, Side::input);
  }
  Quad scale(const Problem& problem) const override { return via_.scale(half_of(problem, Side::output)); }

  // The code counts by every axis, even one of a single point.
  Rearrangement simplify(Problem& /*problem*/) const override { return {}; }

  SearchSpace formulas(const Problem& problem, const DeviceSpec& spec, size_t breadth) const override {
    const Problem half = half_of(problem, Side::input);
    SearchSpace space = via_.formulas(half, spec, breadth);
    space.runs_backwards = starts_backwards(problem);
    space.is_mirrored = space.may_isolate_end = true;
    if (!has_several_fields(problem)) return space;
    // The axis that turns round may also be cut as if each field had only its share of a tile.
    DeviceSpec share = spec;
    share.shared_bytes_per_block /= std::ranges::max(problem.fields);
    const size_t turning = space.runs_backwards ? 0 : space.axes.size() - 1;
    const Factorings shorter = via_.formulas(half, share, breadth).axes[turning];
    auto& [all, balanced] = space.axes[turning];
    for (const Formula& factoring : std::span(shorter.all).first(shorter.balanced)) {
      if (std::ranges::count(all, factoring) == 0)
        all.insert(all.begin() + static_cast<ptrdiff_t>(balanced++), factoring);
    }
    return space;
  }

  Graph graph(const Problem& problem, const Formula& formula, const GraphOptions& options) const override {
    Formula there = way_there(formula);
    Graph trip = half_graph(problem, Side::input, there, options);
    if (!holds_results(trip.stages.back())) {
      there.push_back({Node::Kind::copy});
      trip = half_graph(problem, Side::input, there, options);
    }
    Graph back = half_graph(problem, Side::output, there, options);
    if (is_modular(via_)) {
      Graph& inverse = problem.inverse ? trip : back;
      via_.add_facts(problem, inverse);
      trip.root_shift = inverse.root_shift;
    }
    const auto field = static_cast<Dim>(problem.batch.size());
    const size_t middle = trip.stages.size() - 1;
    trip.between = between_of(problem, trip);
    trip.fields = {field, recount_fields(trip, back, field)};
    join_halves(trip, {.kind = Step::Kind::between, .index = flat_index(trip.between->steps)}, back.stages,
                back.arrays);
    hold_all_fields(trip, trip.stages[middle]);
    trip.stages.back().write().array = trip.output;
    trip.arrays[trip.output] = back.arrays[back.output];
    trip.gain = back.gain;
    return trip;
  }
};

}  // namespace

const Transform& roundtrip_operator() { return record<Roundtrip>(); }

}  // namespace wingbeat::engine
