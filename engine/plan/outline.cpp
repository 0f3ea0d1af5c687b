// Homes are chosen from the output backwards. A pass can work in place if its input takes the strides that its store
// gives the same lines; where it cannot, the input goes to the ring or to scratch.
#include "engine/plan/outline.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/math/integers.hpp"
#include "engine/plan/limits.hpp"
#include "engine/problem/fusion.hpp"

namespace wingbeat::engine {
namespace {

bool contains(const std::vector<Dim>& dims, Dim dim) { return std::find(dims.begin(), dims.end(), dim) != dims.end(); }

std::vector<Dim> carried_digits(const Flow& flow, size_t first, size_t end) {
  std::vector<Dim> carried = flow.stages[first].digits;
  for (size_t s = first; s < end; ++s) {
    std::erase_if(carried, [&](Dim dim) {
      const Stage& stage = flow.stages[s];
      return dim == stage.unit || contains(stage.pinned, dim) || !contains(stage.digits, dim) ||
             (s > first && !contains(flow.arrays[s].dims, dim));
    });
  }
  return carried;
}

std::vector<LaunchOutline> group_stages(const Flow& flow) {
  std::vector<LaunchOutline> launches;
  for (size_t s = 0; s < flow.stages.size(); ++s) {
    if (flow.stages[s].before == Boundary::memory) launches.emplace_back();
    if (is_cut(flow.stages[s].before)) launches.back().passes.push_back({s});
    launches.back().passes.back().end_stage = s + 1;
  }
  for (LaunchOutline& launch : launches) {
    for (PassOutline& pass : launch.passes) pass.carried = carried_digits(flow, pass.first_stage, pass.end_stage);
  }
  return launches;
}

class Placer {
 public:
  Placer(const Problem& problem, const Flow& flow, std::span<const LaunchOptions> options, const GroupExtents& groups)
      : problem_(problem), flow_(flow), options_(options), groups_(groups), outline_{group_stages(flow)} {}

  Outline place() {
    Home target = callers_home(Side::output, flow_.arrays.back());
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
    const bool needs_ring = (!options_.empty() && options_[index].ring != 0) ||
                            (overwrites_source && passes.size() > 1 && !works_in_place(passes, *given));
    for (size_t p = passes.size() - 1; p > 0; --p) {
      const std::optional<Home> same = needs_ring && p + 1 == passes.size() ? std::nullopt : induced(passes[p]);
      set_source(passes[p], same ? *same : ring_home(index, passes[p]));
      set_target(passes[p - 1], passes[p].source);
    }
    set_source(passes[0], given ? *given : scratch_home(passes[0], target.space));
    return passes[0].source;
  }

  // Nothing if the launch's input needs a scratch buffer.
  std::optional<Home> launch_source(size_t index) const {
    const std::vector<PassOutline>& passes = outline_.launches[index].passes;
    const Array& array = flow_.arrays[passes[0].first_stage];
    if (index == 0) return callers_home(Side::input, array);
    const Space target = passes.back().target.space;
    const bool is_whole = has_whole_axes(array);
    // The first launch of an in-place plan may overwrite only what the same group has read.
    if (problem_.in_place && index == 1 && target == Space::output && !is_whole && !flow_.keeps_positions)
      return std::nullopt;
    if (auto home = induced(array, passes.back())) return home;
    if (!problem_.in_place || !is_whole || !has_whole_axes(flow_.arrays[passes.back().end_stage])) return std::nullopt;
    const Array& input = flow_.arrays.front();
    const auto same_extent = [&](Dim a, Dim b) { return flow_.extent(a) == flow_.extent(b); };
    if (problem_.fusion.ends || problem_.type != flow_.compute || array.is_complex != input.is_complex ||
        !std::equal(array.dims.begin(), array.dims.end(), input.dims.begin(), same_extent)) {
      return std::nullopt;
    }
    Home home = callers_home(Side::input, array);
    home.space = Space::output;
    return home;
  }

  bool has_whole_axes(const Array& array) const {
    const std::vector<Dim>& axes = flow_.arrays.front().dims;
    return std::equal(array.dims.begin(), array.dims.end(), axes.begin(), axes.end(),
                      [&](Dim a, Dim b) { return flow_.dims[a].ancestor == flow_.dims[b].ancestor; });
  }

  bool aliases(Space source, Space target) const {
    return source == target || (problem_.in_place && source == Space::input && target == Space::output);
  }

  // Whether every pass can leave its tile where it found it. `passes` is a copy to try that on.
  bool works_in_place(std::vector<PassOutline> passes, const Home& source) const {
    for (size_t p = passes.size() - 1; p > 0; --p) {
      const std::optional<Home> home = induced(passes[p]);
      if (!home) return false;
      set_target(passes[p - 1], *home);
    }
    const std::optional<Home> first = induced(passes[0]);
    return flow_.keeps_positions || (first && first->strides == source.strides);
  }

  std::optional<Home> induced(const PassOutline& pass) const { return induced(flow_.arrays[pass.first_stage], pass); }

  std::optional<Home> induced(const Array& array, const PassOutline& pass) const {
    if (pass.target.space == Space::output && has_steps(problem_, Side::output)) return std::nullopt;
    if (pass.target.scalar != flow_.compute || array.is_complex != flow_.arrays[pass.end_stage].is_complex) {
      return std::nullopt;
    }
    Home home{pass.target.space, pass.target.scalar, {}, pass.target.start};
    for (const Dim dim : array.dims) {
      const Reach* const reach = descendant(pass.write, dim);
      const bool is_direct = reach != nullptr && (reach->stride != 0 || reach->dim == reach->root);
      if (!is_direct || flow_.extent(reach->dim) < flow_.extent(dim)) return std::nullopt;
      home.strides.push_back({dim, reach->stride});
    }
    return home;
  }

  const Reach* descendant(const Chain& chain, Dim dim) const {
    for (const Reach& reach : chain.reaches) {
      if (flow_.dims[reach.dim].ancestor == flow_.dims[dim].ancestor) return &reach;
    }
    return nullptr;
  }

  Home callers_home(Side side, const Array& array) const {
    const StoredType stored = stored_type(problem_, side);
    Home home{side == Side::input ? Space::input : Space::output, stored.scalar};
    const size_t batch_axes = problem_.batch.size();
    for (size_t i = 0; i < array.dims.size(); ++i) {
      const Axis& axis = i < batch_axes ? problem_.batch[i] : problem_.axes[i - batch_axes];
      home.strides.push_back({array.dims[i], axis.stride(side) * (stored.is_complex ? 2 : 1)});
    }
    return home;
  }

  Home ring_home(size_t launch, const PassOutline& reader) {
    int64_t& slot = outline_.launches[launch].slot_scalars;
    Home home{Space::ring, flow_.compute, {}, slot};
    slot += round_up(pack(reader, groups_.empty() ? nullptr : &groups_[launch], home), line_scalars());
    return home;
  }

  Home scratch_home(const PassOutline& reader, Space taken) {
    const size_t buffer = taken == Space::scratch0 ? 1 : 0;
    Home home{buffer == 0 ? Space::scratch0 : Space::scratch1, flow_.compute};
    outline_.scratch_scalars.at(buffer) = std::max(outline_.scratch_scalars.at(buffer), pack(reader, nullptr, home));
    return home;
  }

  // Packs the pass's input in the order that the pass stores it, long rows on whole cache lines. Returns its size.
  int64_t pack(const PassOutline& reader, const std::map<Dim, int64_t>* group, Home& home) const {
    const Array& array = flow_.arrays[reader.first_stage];
    double nearest_new = HUGE_VAL;
    for (const Dim digit : flow_.stages[reader.end_stage - 1].digits) {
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
      if (size >= 4 * line_scalars()) size = round_up(size, line_scalars());
      home.strides.push_back({dim, size});
      size *= group != nullptr && group->contains(dim) ? group->at(dim) : dim == kBatchDim ? 1 : flow_.extent(dim);
    }
    return size;
  }

  int64_t line_scalars() const { return kLineBytes / bytes_of(flow_.compute); }

  void set_source(PassOutline& pass, Home home) const {
    pass.source = std::move(home);
    pass.read = resolve(pass.source.strides, flow_.stages[pass.first_stage].read);
  }

  void set_target(PassOutline& pass, Home home) const {
    pass.target = std::move(home);
    pass.write = resolve(pass.target.strides, flow_.stages[pass.end_stage - 1].write);
  }

  const Problem& problem_;
  const Flow& flow_;
  std::span<const LaunchOptions> options_;
  const GroupExtents& groups_;
  Outline outline_;
};

}  // namespace

bool PassOutline::carries(Dim dim) const { return contains(carried, dim); }

int64_t PassOutline::elements_per_column(const Flow& flow, const std::vector<Dim>& dims) const {
  int64_t elements = 1;
  for (const Dim dim : dims) elements = std::min<int64_t>(elements * (carries(dim) ? 1 : flow.extent(dim)), 1 << 30);
  return elements;
}

int64_t origin_bytes(const Flow& flow, const PassOutline& pass) {
  int64_t bytes = 0;
  for (size_t s = pass.first_stage; s < pass.end_stage; ++s) {
    for (const Step& step : flow.stages[s].steps) {
      if (step.origin == kNoDim) continue;
      bytes += pass.elements_per_column(flow, flow.stages[s].digits) / step.table.count * 2 * bytes_of(flow.compute);
    }
  }
  return bytes;
}

Outline make_outline(const Problem& problem, const Flow& flow, std::span<const LaunchOptions> options,
                     const GroupExtents& groups) {
  return Placer(problem, flow, options, groups).place();
}

}  // namespace wingbeat::engine
