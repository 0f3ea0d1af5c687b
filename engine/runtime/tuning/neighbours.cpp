#include "engine/runtime/tuning/neighbours.hpp"

#include <algorithm>

#include "engine/common/error.hpp"
#include "engine/runtime/blueprint.hpp"

namespace wingbeat::engine {
namespace {

class Variations {
 public:
  explicit Variations(const Mapping& mapping) : mapping_(mapping) {}

  // `first` and `end` bound the launch's passes.
  void vary_launch(size_t launch, size_t first, size_t end) {
    const LaunchOptions& now = mapping_.launches[launch];
    const auto set = [&](int LaunchOptions::*option, int value, bool needs_compiling) {
      add(needs_compiling).launches[launch].*option = value;
    };
    const int step = std::max(1, now.blocks / 4);
    set(&LaunchOptions::blocks, now.blocks + step, true);
    set(&LaunchOptions::blocks, now.blocks - step, true);
    set(&LaunchOptions::prefetch, now.prefetch == 0 ? 30 : 0, true);
    for (const int prefetch : {15, 30, 60, 100}) {
      if (now.prefetch != 0) set(&LaunchOptions::prefetch, prefetch, false);
    }
    if (end - first > 1) {
      for (const int lag : {70, 140, 50, 200, 100, 30}) set(&LaunchOptions::lag, lag, false);
      set(&LaunchOptions::fifo, 1 - now.fifo, true);
    }
    // The same work for each thread, in a tile of twice or half the size.
    for (const int halves : {4, 1}) {
      Mapping& resized = add(true);
      resized.launches[launch].threads = now.threads * halves / 2;
      resized.launches[launch].blocks = std::max(1, now.blocks * 2 / halves);
      for (size_t p = first; p < end; ++p) resized.passes[p].columns = resized.passes[p].columns * halves / 2;
    }
  }

  void vary_twiddles(size_t pass) {
    Twiddles& twiddles = add(true).passes[pass].twiddles;
    twiddles = twiddles == Twiddles::table ? Twiddles::powers : Twiddles::table;
    const int split = mapping_.passes[pass].split;
    for (const int kib : {split * 8, split / 8}) add(true).passes[pass].split = kib;
  }

  std::vector<Neighbour> take() { return std::move(all_); }

 private:
  Mapping& add(bool needs_compiling) { return all_.emplace_back(Neighbour{mapping_, needs_compiling}).mapping; }

  const Mapping& mapping_;
  std::vector<Neighbour> all_;
};

}  // namespace

std::vector<Neighbour> neighbours_of(const Mapping& mapping) {
  Variations variations(mapping);
  const std::vector<Boundary> cuts = cuts_of(mapping.formula);
  for (size_t launch = 0, first = 0, end = 1; end <= mapping.passes.size(); ++end) {
    if (end <= cuts.size() && cuts[end - 1] != Boundary::memory) continue;
    variations.vary_launch(launch++, first, end);
    first = end;
  }
  for (size_t pass = 0; pass < mapping.passes.size(); ++pass) variations.vary_twiddles(pass);
  return variations.take();
}

bool Novelty::admits(const Mapping& mapping) {
  if (!offered_.insert(to_text(mapping)).second) return false;
  try {
    const Blueprint blueprint = make_blueprint(form_, form_, spec_, {mapping});
    std::string effect;
    for (size_t l = 0; l < blueprint.kernels.size(); ++l) {
      const Grid& grid = blueprint.grids.launches[l];
      effect +=
          fmt::format("{}{} {} {}\n", blueprint.kernels[l].text, grid.ahead, grid.pipeline.lag, grid.pipeline.slots);
    }
    return effects_.insert(std::move(effect)).second;
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_request) throw;
    return false;
  }
}

}  // namespace wingbeat::engine
