#include "engine/graph/builder.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace wingbeat::engine {
namespace {

// A DFT matrix is symmetric, so a stage run backwards computes the same transform.
Stage transposed(Stage stage, int sign) {
  std::swap(stage.reads, stage.writes);
  std::reverse(stage.steps.begin(), stage.steps.end());
  for (Step& step : stage.steps) step.sign *= sign;
  for (Definition& definition : stage.write().definitions) {
    if (is_twist(definition)) definition.view->table->sign *= sign;
  }
  return stage;
}

// The same stages in reverse, transposed, with the same boundaries between them.
std::vector<Stage> backwards(std::span<const Stage> stages, int sign) {
  std::vector<Stage> back;
  back.reserve(stages.size());
  Boundary carried = Boundary::memory;
  for (size_t s = stages.size(); s-- > 0;) std::swap(back.emplace_back(transposed(stages[s], sign)).before, carried);
  return back;
}

}  // namespace

void join_halves(Graph& graph, Step middle_step, std::vector<Stage> back, const std::vector<Array>& arrays) {
  Stage& middle = graph.stages.back();
  middle.steps.push_back(std::move(middle_step));
  middle.steps.insert(middle.steps.end(), back[0].steps.begin(), back[0].steps.end());
  middle.write().definitions = std::move(back[0].write().definitions);
  for (Stage& stage : std::span(back).subspan(1)) {
    Array handed_over = arrays[stage.read().array];
    stage.read().array = graph.stages.back().write().array = graph.arrays.size();
    graph.arrays.push_back(std::move(handed_over));
    graph.stages.push_back(std::move(stage));
  }
}

GraphBuilder::GraphBuilder(const std::vector<int64_t>& extents, bool is_complex, Course given)
    : course(given), is_complex_(is_complex) {
  for (const int64_t extent : extents) live_.push_back(new_dim(extent));
  graph_.dims[kBatchDim].is_argument = true;
}

Dim GraphBuilder::new_dim(int64_t extent) {
  const auto dim = static_cast<Dim>(graph_.dims.size());
  graph_.dims.push_back({extent, dim});
  return dim;
}

// Records the values' current dimensions as the array that the last stage writes and the next one reads.
void GraphBuilder::seal_array() {
  if (std::exchange(is_sealed_, true)) return;
  next_.read().array = graph_.arrays.size();
  if (!graph_.stages.empty()) graph_.stages.back().write().array = graph_.arrays.size();
  graph_.arrays.push_back({live_, is_complex_});
}

void GraphBuilder::replace(const std::vector<Dim>& old_dims, const std::vector<Dim>& new_dims) {
  const auto place = std::find_first_of(live_.begin(), live_.end(), old_dims.begin(), old_dims.end()) - live_.begin();
  for (const Dim dim : old_dims) std::erase(live_, dim);
  live_.insert(live_.begin() + place, new_dims.begin(), new_dims.end());
}

std::vector<Dim> GraphBuilder::split(Dim whole, const std::vector<int64_t>& extents) {
  if (extents.size() == 1) return {whole};
  if (std::find(live_.begin(), live_.end(), whole) == live_.end()) return pieces_.at(whole);
  seal_array();
  std::vector<Dim> digits;
  Definition definition{whole};
  int64_t weight = graph_.extent(whole);
  for (const int64_t extent : extents) {
    digits.push_back(new_dim(extent));
    weight /= extent;
    definition.parts.push_back({digits.back(), weight});
  }
  next_.read().definitions.push_back(std::move(definition));
  replace({whole}, digits);
  return pieces_[whole] = digits;
}

Dim GraphBuilder::view_in(Dim whole, View view, int64_t extent, Element element) {
  seal_array();
  const Dim line = new_dim(extent);
  next_.read().definitions.push_back({whole, {{line, 1}}, std::move(view)});
  replace({whole}, {line});
  if (element != Element::same) is_complex_ = element == Element::complex;
  return line;
}

Dim GraphBuilder::repeat(int64_t times) {
  seal_array();
  live_.push_back(new_dim(times));
  next_.read().definitions.push_back({kNoDim, {{live_.back(), 0}}});
  return live_.back();
}

void GraphBuilder::merge(Dim whole, const Sum& parts, std::optional<View> view) {
  replace(collect(parts, &Term::dim), {whole});
  std::vector<Definition>& write = graph_.stages.back().write().definitions;
  write.insert(write.begin(), {whole, parts, std::move(view)});
}

Dim GraphBuilder::view_out(Dim line, View view, int64_t extent, Element element) {
  const Dim whole = new_dim(extent);
  merge(whole, {{line, 1}}, std::move(view));
  if (element != Element::same) is_complex_ = element == Element::complex;
  return whole;
}

void GraphBuilder::add_stage(Dim unit, std::vector<Step> steps) {
  seal_array();
  next_.digits = live_;
  next_.unit = unit;
  next_.is_complex = is_complex_;
  next_.steps = std::move(steps);
  graph_.stages.push_back(std::exchange(next_, {}));
  is_sealed_ = false;
}

void GraphBuilder::mirror_around_filter(const Mark& mark, Dim line, Step filter, int sign) {
  filter.index = in_digits({{line, 1}}, graph_.stages.back().write().definitions);
  mirror(mark, std::move(filter), sign);
}

void GraphBuilder::mirror(const Mark& mark, Step middle_step, int sign) {
  std::vector<Stage>& stages = graph_.stages;
  join_halves(graph_, std::move(middle_step), backwards(std::span(stages).subspan(mark.stage), sign), graph_.arrays);
  return_to(mark);
}

void GraphBuilder::turn_back(const Mark& mark) {
  seal_array();
  graph_.stages = backwards(graph_.stages, 1);
  return_to(mark);
  next_ = {};
  is_sealed_ = false;
}

// The last stage is the transpose of the first one after the mark. Splits that were made before the mark are not
// undone.
void GraphBuilder::return_to(const Mark& mark) {
  std::vector<Definition>& write = graph_.stages.back().write().definitions;
  write.erase(write.begin(), write.begin() + static_cast<ptrdiff_t>(mark.definitions));
  live_ = mark.live;
  is_complex_ = mark.is_complex;
}

void GraphBuilder::replace_result(size_t middle, Dim line, const View& view, int64_t extent) {
  const Dim result = new_dim(extent);
  graph_.dims[result].ancestor = line;
  const auto rename = [&](std::vector<Dim>& dims) { std::replace(dims.begin(), dims.end(), line, result); };
  for (size_t s = middle; s < graph_.stages.size(); ++s) {
    for (Definition& definition : graph_.stages[s].write().definitions) {
      if (definition.whole == line) definition = {result, definition.parts, view};
    }
    if (s == middle) continue;
    rename(graph_.stages[s].digits);
    rename(graph_.arrays[graph_.stages[s].read().array].dims);
  }
  rename(live_);
}

void GraphBuilder::narrow(size_t first, Dim line, const View& view, int64_t extent) {
  const Dim part = new_dim(extent);
  std::vector<Definition>& read = graph_.stages[first].read().definitions;
  read.insert(read.begin(), {line, {{part, 1}}, view});
  for (size_t s = first; s < graph_.stages.size(); ++s) {
    std::ranges::replace(graph_.stages[s].digits, line, part);
    if (s > first) std::ranges::replace(graph_.arrays[graph_.stages[s].read().array].dims, line, part);
    for (Definition& definition : graph_.stages[s].write().definitions) substitute(definition.parts, line, {{part, 1}});
  }
}

Graph GraphBuilder::finish() {
  seal_array();
  if (course.runs_backwards) graph_.stages = backwards(graph_.stages, 1);
  graph_.stages.front().before = Boundary::memory;
  graph_.input = graph_.stages.front().read().array;
  graph_.output = graph_.stages.back().write().array;
  graph_.arrays[graph_.input].name = "input";
  graph_.arrays[graph_.output].name = "output";
  return std::move(graph_);
}

}  // namespace wingbeat::engine
