#include "engine/runtime/tuning/tuner.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/runtime/blueprint.hpp"

namespace wingbeat::engine {
namespace {

// `first` and `end` bound the launch's passes.
void vary_launch(const Mapping& mapping, size_t launch, size_t first, size_t end, std::vector<Neighbour>& all) {
  const LaunchOptions& now = mapping.launches[launch];
  const auto set = [&](int LaunchOptions::*option, int value, bool needs_compiling) {
    all.emplace_back(Neighbour{mapping, needs_compiling}).mapping.launches[launch].*option = value;
  };
  const int step = std::max(1, now.blocks / 4);
  set(&LaunchOptions::blocks, now.blocks + step, true);
  set(&LaunchOptions::blocks, now.blocks - step, true);
  set(&LaunchOptions::prefetch, now.prefetch == 0 ? 30 : 0, true);
  for (const int prefetch : {15, 30, 60, 100}) {
    if (now.prefetch != 0) set(&LaunchOptions::prefetch, prefetch, false);
  }
  if (now.cluster > 1 || end - first == 1) {
    // Resident blocks need about half as many registers again.
    LaunchOptions& other = all.emplace_back(Neighbour{mapping}).mapping.launches[launch];
    other.resident = now.resident == 0 ? 1 : 0;
    other.blocks = std::max(1, now.resident == 0 ? now.blocks * 2 / 3 : now.blocks * 3 / 2);
    other.prefetch = other.preload = 0;
    set(&LaunchOptions::preload, 1 - now.preload, true);
  } else {
    for (const int lag : {70, 140, 50, 200, 100, 30}) set(&LaunchOptions::lag, lag, false);
    set(&LaunchOptions::fifo, 1 - now.fifo, true);
  }
  // The same work for each thread, in a tile of twice or half the size.
  for (const int halves : {4, 1}) {
    Mapping& resized = all.emplace_back(Neighbour{mapping}).mapping;
    resized.launches[launch].threads = now.threads * halves / 2;
    resized.launches[launch].blocks = std::max(1, now.blocks * 2 / halves);
    if (now.cluster > 1) resized.launches[launch].cluster = now.cluster * 2 / halves;
    for (size_t p = first; now.cluster == 1 && p < end; ++p)
      resized.passes[p].columns = resized.passes[p].columns * halves / 2;
  }
}

}  // namespace

std::vector<Neighbour> neighbours_of(const Mapping& mapping) {
  std::vector<Neighbour> all;
  const std::vector<Boundary> cuts = cuts_of(mapping.formula);
  for (size_t launch = 0, first = 0, end = 1; end <= mapping.passes.size(); ++end) {
    if (end <= cuts.size() && cuts[end - 1] != Boundary::memory) continue;
    vary_launch(mapping, launch++, first, end, all);
    first = end;
  }
  if (mapping.launches.size() > 1) all.emplace_back(Neighbour{mapping}).mapping.keep = 1 - mapping.keep;
  for (size_t pass = 0; pass < mapping.passes.size(); ++pass) {
    const auto varied = [&]() -> PassOptions& { return all.emplace_back(Neighbour{mapping}).mapping.passes[pass]; };
    const PassOptions& now = mapping.passes[pass];
    varied().twiddles = now.twiddles == Twiddles::table ? Twiddles::powers : Twiddles::table;
    for (const int kib : {now.split * 8, now.split / 8}) varied().split = kib;
  }
  return all;
}

bool Novelty::admits(const Mapping& mapping) {
  if (!offered_.insert(to_text(mapping)).second) return false;
  Blueprint blueprint;
  if (rejection_of([&] { blueprint = make_blueprint(form_, form_, spec_, {mapping}); })) return false;
  std::string effect;
  for (size_t l = 0; l < blueprint.kernels.size(); ++l) {
    const Grid& grid = blueprint.grids.launches[l];
    effect +=
        fmt::format("{}{} {} {}\n", blueprint.kernels[l].text, grid.ahead, grid.pipeline.lag, grid.pipeline.slots);
  }
  return effects_.insert(std::move(effect)).second;
}

}  // namespace wingbeat::engine
