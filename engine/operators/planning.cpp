#include "engine/operators/planning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/operators/convolve/definition.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/precision.hpp"
#include "engine/search/search.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kFullBatchBytes = int64_t{512} << 20;

// Gives the graph's input and output the caller's types, strides and steps.
Graph bound(const Problem& form, Graph graph) {
  for (const Side side : kSides) {
    Array& array = graph.arrays[side == Side::input ? graph.input : graph.output];
    Binding& binding = array.binding.emplace(Binding{stored_type(form, side)});
    binding.strides.reserve(array.dims.size());
    for (size_t i = 0; i < array.dims.size(); ++i) {
      const Axis& axis = i < form.batch.size() ? form.batch[i] : form.axes[i - form.batch.size()];
      binding.strides.push_back({array.dims[i], axis.stride(side) * (binding.type.is_complex ? 2 : 1)});
    }
    if (has_steps(form, side)) binding.steps = std::make_shared<EndSteps>(end_steps(form, side, graph, array.dims));
  }
  return graph;
}

// The result keeps references to both arguments, so they must outlive it.
SpaceOfBreadth space_of(const Problem& typical, const DeviceSpec& spec) {
  return [&](size_t breadth) {
    SearchSpace space = typical.op->formulas(typical, spec, breadth);
    space.graph = [&](const Formula& formula, Arithmetic arithmetic) {
      return bound(typical, typical.op->graph(typical, formula, arithmetic, Cross::folded));
    };
    return space;
  };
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

Graph graph_of(const Problem& form, const Mapping& mapping) {
  return bound(form, form.op->graph(form, mapping.formula, mapping.arithmetic, mapping.cross));
}

Machine machine_for(const DeviceSpec& spec, const Problem& problem) {
  Machine machine = machine_for(spec);
  machine.is_calibrated &= !is_software(problem.compute, problem.precision);
  return machine;
}

Mapping best_mapping(const Problem& form, const Machine& machine) {
  return best_mapping(space_of(with_batch_class(mapping_twin(form)), machine.card.spec), machine);
}

std::vector<Mapping> ranked_mappings(const Problem& form, const Machine& machine) {
  return ranked_mappings(space_of(with_batch_class(mapping_twin(form)), machine.card.spec), machine);
}

}  // namespace wingbeat::engine
