#include "engine/operators/planning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "engine/common/error.hpp"
#include "engine/math/integers.hpp"
#include "engine/operators/butterflies/same_bits.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/list.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/passes/twiddles.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/layout.hpp"
#include "engine/problem/precision.hpp"
#include "engine/problem/validate.hpp"
#include "engine/search/search.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kFullBatchBytes = int64_t{512} << 20;
constexpr int64_t kTypicalStrips = 4;

// Fields are planned as if they lay a little further apart than any other axis reaches.
Axis typical_field_axis(const Problem& form) {
  constexpr int64_t kFieldAlignment = 128;
  Axis fields;
  for (const Side side : kSides) {
    const std::vector<Dimension> dimensions = dimensions_of(form, side);
    int64_t span = 1;
    for (const auto& [extent, stride] : std::span(dimensions).subspan(1)) span += (extent - 1) * std::abs(stride);
    fields.stride(side) = round_up(span, kFieldAlignment) + kFieldAlignment;
  }
  return fields;
}

// Gives the graph's input and output the caller's types, strides and steps.
Graph bound(const GenericForm& generic, Graph graph) {
  const Problem& form = generic.problem;
  graph.launch = generic.shape;
  for (const Side side : kSides) {
    Array& array = graph.arrays[side == Side::input ? graph.input : graph.output];
    Binding& binding = array.binding.emplace(Binding{stored_type(form, side)});
    std::vector<Axis> axes = form.batch;
    if (graph.between) axes.push_back(typical_field_axis(form));
    axes.insert(axes.end(), form.axes.begin(), form.axes.end());
    binding.strides.reserve(axes.size());
    for (size_t i = 0; i < axes.size(); ++i)
      binding.strides.push_back({array.dims[i], axes[i].stride(side) * (binding.type.is_complex ? 2 : 1)});
    if (has_steps(form, side)) binding.steps = std::make_shared<EndSteps>(end_steps(form, side, graph, array.dims));
  }
  return graph;
}

Graph generic_graph(std::shared_ptr<const GenericForm> generic, const Mapping& mapping) {
  const Problem& problem = generic->problem;
  const bool has_teams = std::ranges::any_of(mapping.launches, [](const auto& launch) { return launch.teams > 1; });
  const GraphOptions options{mapping.arithmetic, mapping.cross, has_teams};
  Graph graph = bound(*generic, problem.op->graph(problem, mapping.formula, options));
  graph.keeps = std::move(generic);
  return graph;
}

// The result keeps references to the first two arguments, so they must outlive it. If `factorings` are given, they
// replace those of the problem's single axis.
SpaceOfBreadth space_of(const GenericForm& typical, const DeviceSpec& spec, std::vector<Formula> factorings = {}) {
  return [&, factorings = std::move(factorings)](size_t breadth) {
    SearchSpace space = typical.problem.op->formulas(typical.problem, spec, breadth);
    if (!factorings.empty()) {
      space.axes = {{factorings, factorings.size()}};
      space.has_final_radices = true;
      space.has_low_stage = false;
    }
    space.graph = [&](const Formula& formula, Arithmetic arithmetic) {
      return bound(typical, typical.problem.op->graph(typical.problem, formula, {arithmetic}));
    };
    return space;
  };
}

// A line that fits a tile is not cut, and yet its stages may need more registers than a block has. If no mapping fits,
// this searches the factorings that a smaller tile would have.
template <class Search>
auto searched(const GenericForm& typical, const DeviceSpec& spec, const Search& search) {
  try {
    return search(space_of(typical, spec));
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_request) throw;
  }
  DeviceSpec smaller = spec;
  smaller.shared_bytes_per_block /= 4;
  return search(space_of(typical, smaller));
}

// Batches that are laid out in several axes change size from call to call, so they have few classes: the nearest of
// 512 MiB, 32 MiB and 2 MiB.
int64_t coarse_class(const Problem& form) {
  const int64_t full = full_batch_class(form);
  const int halvings = ceil_log2(full / form.batch[0].length);
  return std::max<int64_t>(1, full >> std::min((halvings + 1) / 4 * 4, 8));
}

GenericForm with_its_class(const Problem& form) {
  GenericForm generic = generic_form(mapping_twin(form));
  Problem& problem = generic.problem;
  const LaunchShape& shape = generic.shape;
  if (shape.has_any_width)
    problem.batch[0].length = problem.batch[0].length / generic.sizes.extents[0] * kTypicalStrips;
  problem = with_batch_class(std::move(problem));
  if (shape.has_strips || shape.row_axes > (shape.has_segments ? 2 : 1))
    problem.batch[0].length = coarse_class(problem);
  return generic;
}

// The form whose mapping decides how this one's sums are rounded: a full, packed batch of the same rows.
GenericForm leader_of(Problem form) {
  const bool keeps_last = form.fusion.ends && ends_of(form).numbering->has_new_batch_axis;
  form.batch.erase(form.batch.begin() + 1, form.batch.end() - (keeps_last ? 1 : 0));
  form.batch[0].length = full_batch_class(form);
  form.in_place = false;
  return with_its_class(with_packed_strides(std::move(form)));
}

// Where one block can take a row, a cluster's gates cost more than sharing the row saves.
Machine for_small_batch(Machine machine, const Formula& leading) {
  if (cuts_of(leading).empty()) machine.card.spec.largest_cluster = 1;
  return machine;
}

// Whether it is an extension whose output holds each coset as a plain transform would hold a row.
bool has_cosets_as_rows(const Problem& form) {
  if (form.op != &ntt_operator() || form.axes.size() > 1 || form.batch.size() > 1 || form.fusion.ends) return false;
  const NttOptions& own = ntt_of(form);
  return own.extend > 1 && !own.interpolates && own.input_order == Order::natural &&
         own.output_order == Order::reversed && with_packed_strides(form) == form;
}

// The mapping of those plain transforms, if it has several passes and suits the extension. The model ranks theirs
// better than it does mappings with early twiddles.
std::optional<Mapping> mapping_of_cosets(const GenericForm& extension, const Machine& machine) {
  const DeviceSpec& spec = machine.card.spec;
  Problem rows = extension.problem;
  rows.batch[0].length *= std::exchange(rows.own.edit<NttOptions>().extend, 1);
  const GenericForm plain = with_its_class(with_packed_strides(std::move(rows)));
  Mapping mapping = best_mapping(space_of(plain, spec), machine);
  if (mapping.passes.size() == 1) return std::nullopt;
  const auto lower_it = [&] {
    const Graph graph = generic_graph(std::make_shared<GenericForm>(extension), mapping);
    // The cosets lengthen the tables.
    for (PassOptions& pass : mapping.passes) pass.split = table_kib_in_l2(graph.ring);
    lower(graph, mapping, spec);
  };
  return rejection_of(lower_it) ? std::nullopt : std::optional(mapping);
}

int64_t complex_length(const Problem& form) {
  const int64_t n = form.axes[0].length;
  return form.op == &rfft_operator() && n % 2 == 0 ? n / 2 : n;
}

// One or two long transforms of an awkward length, such as a recording's, seldom come again, and take far less time
// than a search. This gives the length of their complex DFT, or 0 for any other problem.
int64_t bluestein_length(const Problem& form) {
  return form.batch[0].length <= 2 && has_rough_length(form) ? complex_length(form) : 0;
}

void resize_bluestein(Formula& formula, int64_t length) {
  for (Node& node : formula) {
    if (node.kind == Node::Kind::bluestein) node.size = length;
    resize_bluestein(node.inner, length);
  }
}

}  // namespace

Problem planning_form(const Problem& problem) {
  Problem form = normalised(problem);
  // The count of filters is a launch argument, so all counts over 1 share a plan's kernels.
  if (convolves(form) && convolution_of(form)->filters > 2) form.own.edit<Convolution>().filters = 2;
  const Axis outer = form.batch[0];
  const auto encloses_batch = [&](const Axis& axis) {
    return axis.length > 1 && (std::abs(axis.input_stride) > std::abs(outer.input_stride) ||
                               std::abs(axis.output_stride) > std::abs(outer.output_stride));
  };
  if (outer.length > 1 && std::any_of(form.axes.begin(), form.axes.end(), encloses_batch)) {
    form.batch.insert(form.batch.begin(), Axis{1, 0, 0});
  }
  return form;
}

Problem with_batch_class(Problem form) {
  double row_bytes = bytes_of(form.type);
  for (const Axis& axis : form.axes) row_bytes *= double(axis.length);
  for (size_t i = 1; i < form.batch.size(); ++i) row_bytes *= double(form.batch[i].length);
  if (is_complex(form, Side::input) && is_complex(form, Side::output)) row_bytes *= 2;
  const double rows = std::clamp(double(form.batch[0].length), 1.0, std::ceil(kFullBatchBytes / row_bytes));
  form.batch[0].length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(rows)));
  return form;
}

int64_t full_batch_class(Problem form) {
  form.batch[0].length = int64_t{1} << kLog2MaxElements;
  return with_batch_class(std::move(form)).batch[0].length;
}

bool has_rough_length(const Problem& form) {
  constexpr int64_t kLongest = 1 << 20;
  const bool is_fourier = form.op == &fft_operator() || form.op == &rfft_operator();
  return is_fourier && form.axes.size() == 1 && form.batch.size() == 1 && !form.pad && !is_pruned(form) &&
         !form.fusion.ends && with_packed_strides(form) == form && form.axes[0].length <= kLongest &&
         is_long_and_rough(complex_length(form));
}

GenericForm typical_form(const Problem& form) {
  GenericForm typical = with_its_class(form);
  if (const int64_t length = bluestein_length(form); length > 0) {
    Problem& problem = typical.problem;
    problem.axes[0].length = problem.axes[0].length / length * typical_bluestein_length(length);
    problem = with_packed_strides(std::move(problem));
  }
  return typical;
}

Mapping fitted(Mapping typical, const Problem& form) {
  if (const int64_t length = bluestein_length(form); length > 0) resize_bluestein(typical.formula, length);
  return typical;
}

Graph graph_of(const Problem& form, const Mapping& mapping) {
  return generic_graph(std::make_shared<GenericForm>(generic_form(form)), mapping);
}

LoweredForm lowered_form(const Problem& form, const Mapping& mapping, const DeviceSpec& spec) {
  const auto lowered = [&](const std::shared_ptr<const GenericForm>& generic, bool runs_rows_on) {
    Graph graph = generic_graph(generic, mapping);
    graph.runs_rows_on = runs_rows_on;
    Schedule schedule = lower(graph, mapping, spec);
    return LoweredForm{generic, std::move(graph), std::move(schedule)};
  };
  try {
    return lowered(std::make_shared<GenericForm>(generic_form(form)), true);
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_request) throw;
  }
  // A mapping's tile may fit only because a short batch axis, or the end of a row, cuts it short.
  return lowered(std::make_shared<GenericForm>(GenericForm{form}), false);
}

Machine machine_for(const DeviceSpec& spec, const Problem& problem) {
  Machine machine = machine_for(spec);
  machine.is_calibrated &= !is_software(problem.compute, problem.precision);
  return machine;
}

Mapping best_mapping(const Problem& form, const Machine& machine) {
  const DeviceSpec& spec = machine.card.spec;
  const GenericForm typical = typical_form(form);
  if (auto mapping = has_cosets_as_rows(form) ? mapping_of_cosets(typical, machine) : std::nullopt) return *mapping;
  const auto best = [&](const SpaceOfBreadth& space) { return best_mapping(space, machine); };
  if (!keeps_bits_in_any_batch(form)) return fitted(searched(typical, spec, best), form);
  const GenericForm leader = leader_of(form);
  Mapping leading = best_mapping(space_of(leader, spec), machine);
  if (leader.problem == typical.problem && typical.shape.row_axes == 0) return leading;
  return best_mapping(space_of(typical, spec, regroupings(leading.formula)), for_small_batch(machine, leading.formula));
}

std::vector<Mapping> ranked_mappings(const Problem& form, const Machine& machine) {
  const DeviceSpec& spec = machine.card.spec;
  std::vector<Formula> alike;
  if (keeps_bits_in_any_batch(form))
    alike = regroupings(best_mapping(space_of(leader_of(form), spec), machine).formula);
  const GenericForm typical = with_its_class(form);
  const auto rank = [&](const SpaceOfBreadth& space) { return ranked_mappings(space, machine); };
  std::vector<Mapping> ranked = alike.empty() ? searched(typical, spec, rank) : rank(space_of(typical, spec, alike));
  if (bluestein_length(form) == 0 && alike.empty() && !has_cosets_as_rows(form)) return ranked;
  const Mapping usual = best_mapping(form, machine);
  std::erase_if(ranked, [&](const Mapping& mapping) { return to_text(mapping) == to_text(usual); });
  ranked.insert(ranked.begin(), usual);
  return ranked;
}

}  // namespace wingbeat::engine
