#include "engine/plan/flow_builder.hpp"

#include <algorithm>
#include <utility>

namespace wingbeat::engine {
namespace {

// A DFT matrix is symmetric, so a stage run backwards computes the same transform.
Stage transposed(Stage stage, int sign) {
  std::swap(stage.read, stage.write);
  std::reverse(stage.steps.begin(), stage.steps.end());
  for (Step& step : stage.steps) step.sign *= sign;
  return stage;
}

}  // namespace

int64_t substitute(Sum& sum, Dim whole, const Sum& parts) {
  const auto found = std::find_if(sum.begin(), sum.end(), [&](const Term& term) { return term.dim == whole; });
  if (found == sum.end()) return 0;
  const int64_t weight = found->weight;
  sum.erase(found);
  for (const Term& part : parts) sum.push_back({part.dim, part.weight * weight});
  return weight;
}

FlowBuilder::FlowBuilder(const std::vector<int64_t>& extents, bool is_complex) : is_complex_(is_complex) {
  for (const int64_t extent : extents) live_.push_back(new_dim(extent));
}

Dim FlowBuilder::new_dim(int64_t extent) {
  const auto dim = static_cast<Dim>(flow_.dims.size());
  flow_.dims.push_back({extent, dim});
  return dim;
}

void FlowBuilder::seal_array() {
  if (flow_.arrays.size() == flow_.stages.size()) flow_.arrays.push_back({live_, is_complex_});
}

void FlowBuilder::replace(const std::vector<Dim>& old_dims, const std::vector<Dim>& new_dims) {
  const auto place = std::find_first_of(live_.begin(), live_.end(), old_dims.begin(), old_dims.end()) - live_.begin();
  for (const Dim dim : old_dims) std::erase(live_, dim);
  live_.insert(live_.begin() + place, new_dims.begin(), new_dims.end());
}

std::vector<Dim> FlowBuilder::split(Dim whole, const std::vector<int64_t>& extents) {
  if (extents.size() == 1) return {whole};
  if (std::find(live_.begin(), live_.end(), whole) == live_.end()) return pieces_.at(whole);
  seal_array();
  std::vector<Dim> digits;
  Definition definition{whole};
  int64_t weight = flow_.extent(whole);
  for (const int64_t extent : extents) {
    digits.push_back(new_dim(extent));
    weight /= extent;
    definition.parts.push_back({digits.back(), weight});
  }
  next_.read.push_back(std::move(definition));
  replace({whole}, digits);
  return pieces_[whole] = digits;
}

Dim FlowBuilder::view_in(Dim whole, View view, int64_t extent, Element element) {
  seal_array();
  const Dim line = new_dim(extent);
  next_.read.push_back({whole, {{line, 1}}, std::move(view)});
  replace({whole}, {line});
  if (element != Element::same) is_complex_ = element == Element::complex;
  return line;
}

void FlowBuilder::merge(Dim whole, const Sum& parts) {
  std::vector<Dim> digits;
  for (const Term& part : parts) digits.push_back(part.dim);
  replace(digits, {whole});
  std::vector<Definition>& write = flow_.stages.back().write;
  write.insert(write.begin(), {whole, parts});
}

Dim FlowBuilder::view_out(Dim line, View view, int64_t extent, Element element) {
  const Dim whole = new_dim(extent);
  merge(whole, {{line, 1}});
  flow_.stages.back().write.front().view = std::move(view);
  if (element != Element::same) is_complex_ = element == Element::complex;
  return whole;
}

void FlowBuilder::add_stage(Dim unit, std::vector<Step> steps) {
  seal_array();
  next_.digits = live_;
  next_.unit = unit;
  next_.is_complex = is_complex_;
  next_.steps = std::move(steps);
  flow_.stages.push_back(std::exchange(next_, {}));
}

void FlowBuilder::convolve(const Mark& mark, Dim line, Step filter, int sign) {
  filter.index = {{line, 1}};
  for (const Definition& definition : flow_.stages.back().write)
    substitute(filter.index, definition.whole, definition.parts);
  mirror(mark, std::move(filter), sign);
}

void FlowBuilder::mirror(const Mark& mark, Step middle_step, int sign) {
  std::vector<Stage>& stages = flow_.stages;
  const size_t middle = stages.size() - 1;
  const Stage back = transposed(stages[middle], sign);
  stages[middle].steps.push_back(std::move(middle_step));
  stages[middle].steps.insert(stages[middle].steps.end(), back.steps.begin(), back.steps.end());
  stages[middle].write = back.write;
  for (size_t source = middle; source-- > mark.stage;) {
    flow_.arrays.push_back(flow_.arrays[source + 1]);
    stages.push_back(transposed(stages[source], sign));
    stages.back().before = stages[source + 1].before;
  }
  std::vector<Definition>& write = stages.back().write;
  write.erase(write.begin(), write.begin() + static_cast<ptrdiff_t>(mark.definitions));
  live_ = mark.live;
  is_complex_ = mark.is_complex;
}

void FlowBuilder::return_through(size_t middle, Dim line, const View& view, int64_t extent) {
  const Dim result = new_dim(extent);
  flow_.dims[result].ancestor = line;
  const auto rename = [&](std::vector<Dim>& dims) { std::replace(dims.begin(), dims.end(), line, result); };
  for (size_t s = middle; s < flow_.stages.size(); ++s) {
    for (Definition& definition : flow_.stages[s].write) {
      if (definition.whole == line) definition = {result, definition.parts, view};
    }
    if (s == middle) continue;
    rename(flow_.stages[s].digits);
    rename(flow_.arrays[s].dims);
  }
  rename(live_);
}

Flow FlowBuilder::finish(bool backwards) {
  seal_array();
  if (backwards) {
    std::reverse(flow_.arrays.begin(), flow_.arrays.end());
    std::reverse(flow_.stages.begin(), flow_.stages.end());
    Boundary carried = Boundary::memory;
    for (Stage& stage : flow_.stages) {
      stage = transposed(std::move(stage), 1);
      std::swap(stage.before, carried);
    }
  }
  flow_.stages.front().before = Boundary::memory;
  return std::move(flow_);
}

}  // namespace wingbeat::engine
