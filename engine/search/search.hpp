// Choosing mappings by the cost model.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "engine/cost/cost.hpp"
#include "engine/mapping/mapping.hpp"
#include "engine/search/space.hpp"

namespace wingbeat::engine {

// How many of the model's favourites a calibration puts in order.
inline constexpr size_t kShortlist = 36;

// Gives the space with about this many factorings of each kind.
using SpaceOfBreadth = std::function<SearchSpace(size_t breadth)>;

Mapping best_mapping(const SpaceOfBreadth& space, const Machine& machine);

// A wider search, with best_mapping first and the rest by predicted time.
std::vector<Mapping> ranked_mappings(const SpaceOfBreadth& space, const Machine& machine);

// ---- The columns and threads of one launch ----
struct LaunchChoice {
  double seconds = 0;
  std::vector<PassOptions> passes;
  LaunchOptions options;
};

// The quickest first, `count` at most. Empty if nothing fits.
std::vector<LaunchChoice> best_launches(const Graph& graph, const LaunchOutline& launch, const Machine& machine,
                                        size_t count);

// The most complex values that a block can hold.
int64_t largest_tile(Scalar compute, const DeviceSpec& spec);

// A tile of one line may exceed the usual limit by a fifth, since the alternative is a second pass.
constexpr int64_t longest_line(int64_t tile_elements) { return tile_elements * 6 / 5; }

// ---- Which tables of twiddles stay whole ----
inline constexpr int kWholeTableKib = 256;

// The `split` to search a launch with.
int table_limit(const Graph& graph, const LaunchOutline& launch);

// The mapping with a larger `split` for those launches of floats that gain by it. The graph is that of its formula.
Mapping with_whole_tables(Mapping mapping, const Graph& graph);

// ---- Which cuts go through L2 ----
// The cost of a launch for which no options fit. It is finite so that the descent can fix one axis at a time.
inline constexpr double kMisfitSeconds = 1e12;

struct Scored {
  double seconds = HUGE_VAL;
  Mapping mapping;
};

// The formula is in the forward direction, with every cut a launch boundary. If `seen` is given, each way that was
// tried is added to it, with a few runners-up for its launches.
Scored best_joining(const SearchSpace& space, Formula forward, Arithmetic arithmetic, const Machine& machine,
                    std::vector<Scored>* seen);

// The mapping with `+` for every `^`, and tiles of the same sizes. The graph is that of its formula.
Mapping without_clusters(Mapping mapping, const Graph& graph);

// ---- From runs to radices ----
// The fewest radices up to `cap`, as even as can be, the largest first. A prime over the cap is a radix of its own.
std::vector<int64_t> radices_of(int64_t n, int64_t cap);

// Replaces each run by its radices.
Formula with_radices(const Formula& factoring, int64_t cap);

// Puts a low stage, one that takes the fastest digit, in the middle of the last run. The pass's first and last stages
// can then have their lanes along that digit, so their accesses coalesce.
Formula with_low_radix(Formula factoring, int64_t radix);

// The few sizes of cluster, up to `largest`, that are worth trying among those that divide n.
std::vector<int64_t> cluster_sizes_dividing(int64_t n, int64_t largest);

// Splits a stage of this radix off the end of the first run, if a cut follows that.
Formula with_radix_before_cut(Formula factoring, int64_t radix);

// Splits a stage of this radix off the start or the end.
Formula with_end_radix(Formula factoring, int64_t radix, bool opens);

}  // namespace wingbeat::engine
