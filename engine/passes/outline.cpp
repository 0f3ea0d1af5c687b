// Homes are chosen from the output backwards. A pass can work in place if its input takes the strides that its store
// gives the same lines; where it cannot, the input goes to the FIFO or to scratch.
#include "engine/passes/outline.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kEvenRow = 32;  // A multiple of this many elements divides into whole, aligned tiles.

bool contains(const std::vector<Dim>& dims, Dim dim) { return std::find(dims.begin(), dims.end(), dim) != dims.end(); }

std::vector<Dim> carried_digits(const Graph& graph, size_t first, size_t end) {
  std::vector<Dim> carried = graph.stages[first].digits;
  for (size_t s = first; s < end; ++s) {
    std::erase_if(carried, [&](Dim dim) {
      const Stage& stage = graph.stages[s];
      return dim == stage.unit || dim == stage.fields || contains(stage.pinned, dim) || !contains(stage.digits, dim) ||
             (s > first && !contains(graph.read_by(s).dims, dim));
    });
  }
  return carried;
}

std::vector<LaunchOutline> group_stages(const Graph& graph) {
  std::vector<LaunchOutline> launches;
  for (size_t s = 0; s < graph.stages.size(); ++s) {
    if (graph.stages[s].before == Boundary::memory) launches.emplace_back();
    if (is_cut(graph.stages[s].before)) launches.back().passes.push_back({s});
    launches.back().passes.back().end_stage = s + 1;
  }
  for (LaunchOutline& launch : launches) {
    for (PassOutline& pass : launch.passes) pass.carried = carried_digits(graph, pass.first_stage, pass.end_stage);
  }
  return launches;
}

// Whether a pass needs the digit for anything but its addresses.
bool is_numbered(const Graph& graph, const PassOutline& pass, Dim dim) {
  const auto reads_it = [&](const Step& step) { return has_term(step.index, dim) || has_term(step.position, dim); };
  const auto numbers = [&](const Stage& stage) {
    return stage.quad != kNoDim || std::ranges::any_of(stage.steps, reads_it);
  };
  return dim < static_cast<Dim>(graph.batch_axes) || graph.counts_fields(dim) ||
         graph.read_by(pass.first_stage).steps() != nullptr ||
         graph.written_by(pass.end_stage - 1).steps() != nullptr || std::ranges::any_of(pass.stages(graph), numbers);
}

void run_rows_on(const Graph& graph, PassOutline& pass) {
  std::vector<const Chain*> arrays{&pass.read, &pass.write};
  std::optional<Chain> filter;
  for (const Stage& stage : pass.stages(graph)) {
    if (const Transfer* const read = stage.filter())
      arrays.push_back(&filter.emplace(resolve(graph.arrays[read->array].binding->strides, read->definitions)));
  }
  const std::vector<Dim> order = pass.read.by_distance(pass.carried);
  int64_t row = 1;
  for (const Dim dim : order) {
    const auto continues = [&](const Chain* array) {
      const int64_t stride = array->reach(dim).stride;
      return stride != 0 && stride == row * array->reach(order[0]).stride;
    };
    if (!std::ranges::all_of(arrays, continues) || is_numbered(graph, pass, dim)) break;
    pass.run_on.push_back(dim);
    row *= graph.extent(dim);
    if (row % kEvenRow == 0) break;
  }
}

class Placer {
 public:
  Placer(const Graph& graph, std::span<const LaunchOptions> options, const HeldExtents& held)
      : graph_(graph), options_(options), held_(held), outline_{group_stages(graph)} {}

  Outline place() {
    Home target = callers_home(Space::output, graph_.arrays[graph_.output]);
    for (size_t launch = outline_.launches.size(); launch-- > 0;) target = place_launch(launch, target);
    return std::move(outline_);
  }

 private:
  // Returns the home of the launch's input.
  Home place_launch(size_t index, const Home& target) {
    std::vector<PassOutline>& passes = outline_.launches[index].passes;
    set_target(passes.back(), target);
    const std::optional<Home> given = launch_source(index);
    const bool overwrites_source = given && aliases(given->space, target.space);
    const bool is_clustered = std::ranges::any_of(
        passes, [&](const PassOutline& pass) { return graph_.stages[pass.first_stage].before == Boundary::cluster; });
    const bool needs_fifo =
        (!options_.empty() && options_[index].fifo != 0) ||
        (overwrites_source && passes.size() > 1 && !is_clustered && !works_in_place(passes, *given));
    for (size_t p = passes.size() - 1; p > 0; --p) {
      std::optional<Home> home;
      if (is_clustered) {
        home = inbox_home(passes[p - 1], passes[p]);
      } else if (!needs_fifo || p + 1 < passes.size()) {
        home = induced(passes[p]);
      }
      set_source(passes[p], home ? *home : fifo_home(index, passes[p]));
      set_target(passes[p - 1], passes[p].source);
    }
    set_source(passes[0], given ? *given : scratch_home(index, target.space));
    if (passes.size() == 1 && graph_.runs_rows_on) run_rows_on(graph_, passes[0]);
    return passes[0].source;
  }

  // Nothing if the launch's input needs a scratch buffer.
  std::optional<Home> launch_source(size_t index) const {
    const std::vector<PassOutline>& passes = outline_.launches[index].passes;
    const Array& array = graph_.read_by(passes[0].first_stage);
    if (array.binding) return callers_home(Space::input, array);
    const Space target = passes.back().target.space;
    const bool is_whole = has_whole_axes(array);
    // The first launch of an in-place plan may overwrite only what the same group has read.
    if (graph_.is_in_place && index == 1 && target == Space::output && !is_whole && !graph_.keeps_positions)
      return std::nullopt;
    if (auto home = induced(array, passes.back())) return home;
    const bool is_result_whole = has_whole_axes(graph_.written_by(passes.back().end_stage - 1));
    return graph_.is_in_place && is_whole && is_result_whole ? in_place_of_input(array) : std::nullopt;
  }

  // An intermediate with the input's type and extents can take its layout.
  std::optional<Home> in_place_of_input(const Array& array) const {
    const Array& input = graph_.arrays[graph_.input];
    const auto same_extent = [&](Dim a, Dim b) { return graph_.extent(a) == graph_.extent(b); };
    if (input.steps() != nullptr || graph_.arrays[graph_.output].steps() != nullptr ||
        input.binding->type != StoredType{graph_.ring.compute, array.is_complex} ||
        !std::equal(array.dims.begin(), array.dims.end(), input.dims.begin(), same_extent)) {
      return std::nullopt;
    }
    Home home = callers_home(Space::output, input);
    for (size_t i = 0; i < array.dims.size(); ++i) home.strides[i].dim = array.dims[i];
    return home;
  }

  bool has_whole_axes(const Array& array) const {
    const std::vector<Dim>& axes = graph_.arrays[graph_.input].dims;
    return std::equal(array.dims.begin(), array.dims.end(), axes.begin(), axes.end(),
                      [&](Dim a, Dim b) { return graph_.dims[a].ancestor == graph_.dims[b].ancestor; });
  }

  bool aliases(Space source, Space target) const {
    return source == target || (graph_.is_in_place && source == Space::input && target == Space::output);
  }

  // Whether every pass can store its tile where it loaded it. `passes` is a copy, because the test assigns homes.
  bool works_in_place(std::vector<PassOutline> passes, const Home& source) const {
    for (size_t p = passes.size() - 1; p > 0; --p) {
      const std::optional<Home> home = induced(passes[p]);
      if (!home) return false;
      set_target(passes[p - 1], *home);
    }
    const std::optional<Home> first = induced(passes[0]);
    return graph_.keeps_positions || (first && first->strides == source.strides);
  }

  // The home that puts each of the array's lines where the pass will store it, so that the pass works in place.
  std::optional<Home> induced(const PassOutline& pass) const { return induced(graph_.read_by(pass.first_stage), pass); }

  std::optional<Home> induced(const Array& array, const PassOutline& pass) const {
    if (pass.target.space == Space::output && graph_.arrays[graph_.output].steps() != nullptr) return std::nullopt;
    if (pass.target.scalar != graph_.ring.compute || is_read_repeatedly(array) ||
        array.is_complex != graph_.written_by(pass.end_stage - 1).is_complex) {
      return std::nullopt;
    }
    Home home{pass.target.space, pass.target.scalar, {}, pass.target.start};
    for (const Dim dim : array.dims) {
      const Reach* const reach = descendant(pass.write, dim);
      const bool is_direct = reach != nullptr && (reach->stride != 0 || reach->dim == reach->root);
      const bool has_room = graph_.counts_fields(dim) && pass.target.space == holds_all_fields_;
      if (!is_direct || (!has_room && graph_.extent(reach->dim) < graph_.extent(dim))) return std::nullopt;
      home.strides.push_back({dim, reach->stride});
    }
    return home;
  }

  // Other tiles would still need what the first of them overwrites.
  bool is_read_repeatedly(const Array& array) const {
    return std::ranges::any_of(graph_.stages, [&](const Stage& stage) {
      return &graph_.arrays[stage.read().array] == &array &&
             std::ranges::any_of(stage.read().definitions, &Definition::repeats);
    });
  }

  const Reach* descendant(const Chain& chain, Dim dim) const {
    for (const Reach& reach : chain.reaches) {
      if (graph_.dims[reach.dim].ancestor == graph_.dims[dim].ancestor) return &reach;
    }
    return nullptr;
  }

  static Home callers_home(Space space, const Array& array) {
    return {space, array.binding->type.scalar, array.binding->strides};
  }

  Home fifo_home(size_t launch, const PassOutline& reader) {
    int64_t& slot = outline_.launches[launch].slot_scalars;
    Home home{Space::fifo, graph_.ring.compute, {}, slot};
    slot += round_up(pack(reader, home), line_scalars());
    return home;
  }

  // Sends are quick only in whole sectors. Lanes that run along a mirrored line leave those half filled, so there they
  // run along the writer's columns instead, and the reader's own exchange transposes.
  Home inbox_home(const PassOutline& writer, const PassOutline& reader) const {
    Home home{Space::inbox, graph_.ring.compute};
    pack(reader, home);
    const Dim unit = graph_.stages[reader.first_stage].unit;
    if (writer.stages(graph_).back().write().find_view(View::Kind::mirrored) == nullptr ||
        reader.end_stage - reader.first_stage == 1 || unit == kNoDim) {
      return home;
    }
    std::stable_partition(home.strides.begin(), home.strides.end(),
                          [&](const Term& term) { return !reader.carries(term.dim) && writer.carries(term.dim); });
    int64_t size = graph_.read_by(reader.first_stage).is_complex ? 2 : 1;
    for (Term& term : home.strides) {
      term.weight = size;
      size *= held_extent(reader, term.dim);
      if (&term != home.strides.data()) continue;
      // Each column starts on the bank where the reader's lanes leave the one before.
      const int64_t sector = kSectorBytes / bytes_of(graph_.ring.compute);
      const int64_t lanes = round_up(size / graph_.extent(unit), sector);
      size = lanes + round_up(std::max<int64_t>(size - lanes, 0), line_scalars());
    }
    return home;
  }

  int64_t held_extent(const PassOutline& reader, Dim dim) const {
    const auto held = held_.find(reader.first_stage);
    if (held != held_.end() && held->second.contains(dim)) return held->second.at(dim);
    return dim == kBatchDim ? 1 : graph_.extent(dim);
  }

  Home scratch_home(size_t launch, Space taken) {
    const std::vector<PassOutline>& writers = outline_.launches[launch - 1].passes;
    const size_t buffer = taken == Space::scratch0 ? 1 : 0;
    Home home{buffer == 0 ? Space::scratch0 : Space::scratch1, graph_.ring.compute};
    const Stage* const stages = graph_.stages.data();
    if (launch > 1 && std::any_of(stages + writers[0].first_stage, stages + writers.back().end_stage,
                                  [](const Stage& stage) { return stage.fields != kNoDim; }))
      holds_all_fields_ = home.space;
    const int64_t scalars =
        pack(outline_.launches[launch].passes[0], home, writers.size() == 1 ? writers.data() : nullptr);
    outline_.scratch_scalars.at(buffer) = std::max(outline_.scratch_scalars.at(buffer), scalars);
    return home;
  }

  // Packs the pass's input in the order that the pass stores it, and returns its size. Long rows are padded to whole
  // cache lines, unless `writer`, a launch of one pass, can treat them as one digit (`run_on`).
  int64_t pack(const PassOutline& reader, Home& home, const PassOutline* writer = nullptr) const {
    const Array& array = graph_.read_by(reader.first_stage);
    double nearest_new = HUGE_VAL;
    for (const Dim digit : graph_.stages[reader.end_stage - 1].digits) {
      if (!contains(array.dims, digit)) nearest_new = std::min(nearest_new, reader.write.reach(digit).distance);
    }
    const auto key = [&](Dim dim) {
      const Reach* const reach = descendant(reader.write, dim);
      return std::pair{dim == kBatchDim, reach != nullptr ? reach->distance : nearest_new};
    };
    std::vector<Dim> order(array.dims.rbegin(), array.dims.rend());
    std::stable_sort(order.begin(), order.end(), [&](Dim a, Dim b) { return key(a) < key(b); });
    int64_t size = array.is_complex ? 2 : 1;
    for (const Dim dim : order) {
      if (writer != nullptr && (!writer->carries(dim) || is_numbered(graph_, *writer, dim))) writer = nullptr;
      if (size >= 4 * line_scalars() && home.space != Space::inbox && writer == nullptr)
        size = round_up(size, line_scalars());
      home.strides.push_back({dim, size});
      size *= graph_.counts_fields(dim) && home.space == holds_all_fields_
                  ? std::max(graph_.extent(graph_.fields[0]), graph_.extent(graph_.fields[1]))
                  : held_extent(reader, dim);
    }
    return size;
  }

  int64_t line_scalars() const { return kLineBytes / bytes_of(graph_.ring.compute); }

  void set_source(PassOutline& pass, Home home) const {
    pass.source = std::move(home);
    pass.read = resolve(pass.source.strides, graph_.stages[pass.first_stage].read().definitions);
  }

  void set_target(PassOutline& pass, Home home) const {
    pass.target = std::move(home);
    pass.write = resolve(pass.target.strides, graph_.stages[pass.end_stage - 1].write().definitions);
  }

  const Graph& graph_;
  std::span<const LaunchOptions> options_;
  const HeldExtents& held_;
  Outline outline_;
  // The scratch with room for either side's fields, so that a launch that gives fewer than it takes works in place.
  std::optional<Space> holds_all_fields_;
};

}  // namespace

bool PassOutline::carries(Dim dim) const { return contains(carried, dim); }

int64_t PassOutline::extent(const Graph& graph, Dim dim) const {
  if (!contains(run_on, dim)) return graph.extent(dim);
  int64_t extent = 1;
  for (size_t i = 0; dim == run_on[0] && i < run_on.size(); ++i) extent *= graph.extent(run_on[i]);
  return extent;
}

int64_t PassOutline::elements_per_column(const Graph& graph, const std::vector<Dim>& dims) const {
  int64_t elements = 1;
  for (const Dim dim : dims) elements = std::min<int64_t>(elements * (carries(dim) ? 1 : graph.extent(dim)), 1 << 30);
  return elements;
}

int64_t set_aside_bytes(const Graph& graph, const PassOutline& pass) {
  int64_t bytes = 0;
  for (const Stage& stage : pass.stages(graph)) {
    for (const Step& step : stage.steps) {
      if (step.set_aside == kNoDim) continue;
      bytes += pass.elements_per_column(graph, stage.digits) / step.table.count * 2 * bytes_of(graph.ring.compute);
    }
  }
  return bytes;
}

std::string_view why_unsendable(const Graph& graph, const PassOutline& pass) {
  const auto may_skip = [](const Link& link) {
    return link.view->kind == View::Kind::window || link.view->kind == View::Kind::turned ||
           std::ranges::any_of(link.view->arguments, [](int64_t size) { return size < 0; });
  };
  if (pass.source.space == Space::inbox &&
      std::ranges::count(pass.stages(graph), Boundary::shared, &Stage::before) == 0)
    return "a pass between two ^ needs a * of its own";
  if (bytes_of(graph.ring.compute) < 4 && !graph.written_by(pass.end_stage - 1).is_complex)
    return "^ cannot hand over 16-bit reals: use +";
  return std::ranges::any_of(pass.write.links, may_skip) ? "^ cannot hand over a convolution's segments: use +" : "";
}

bool can_fetch_ahead(const Graph& graph, const PassOutline& pass) {
  using enum wb::ViewKind;
  constexpr std::array kReadOnce{zero_extended, centered, weighted, real_part, mirrored,
                                 hermitian,     spread,   window,   band,      conjugated};
  const auto reads_once = [&](const Link& link) { return std::ranges::count(kReadOnce, link.view->kind) > 0; };
  const bool loads_by_halves = graph.ring.field && graph.ring.field->has_small_prime;
  return graph.read_by(pass.first_stage).steps() == nullptr && !loads_by_halves &&
         (pass.read.pair_gap == 0 || pass.read.pair_gap == 1) && std::ranges::all_of(pass.read.links, reads_once);
}

Outline make_outline(const Graph& graph, std::span<const LaunchOptions> options, const HeldExtents& held) {
  return Placer(graph, options, held).place();
}

}  // namespace wingbeat::engine
