// The best columns and threads for passes that share a launch.
#include "engine/search/search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "engine/cost/occupancy.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/passes/tiling.hpp"
#include "engine/passes/twiddles.hpp"

namespace wingbeat::engine {
namespace {

constexpr int kMostElementsPerThread = 42;
constexpr int kMostElementsInLargeTile = 56;
constexpr int kManyThreads = 256;
constexpr int kAmpleRegisters = 64;
constexpr int kFewBlocks = 3;
constexpr int kUsualPrefetch = 30;
constexpr int64_t kLongestShortLine = 4096;
constexpr double kLeastPrefetchedRunBytes = 64;
constexpr double kLeastPrefetchedShare = 0.7;  // Of the data, in DRAM. Prefetching what L2 holds costs some 5%.

// Enough threads for some stage's items in a whole number of rounds.
std::set<int> thread_counts(const TiledPass& tiling) {
  const std::vector<StageWork>& stages = tiling.workload->stages();
  const auto width = [](const StageWork& stage) { return stage.radix * stage.vector; };
  const int widest = width(std::ranges::max(stages, {}, width));
  std::set<int> counts;
  for (const StageWork& stage : stages) {
    const int elements = width(stage);
    if (elements * 4 <= widest) continue;
    for (int64_t rounds = 1;; rounds *= 2) {
      const int64_t threads = round_up(ceil_div(stage.items_in(tiling.columns), rounds), kWarpThreads);
      // A tile that fills an SM leaves fewer threads more registers to spare.
      const int most =
          (threads > kManyThreads ? kMostElementsInLargeTile : kMostElementsPerThread) * (stage.words == 1 ? 2 : 1);
      if (rounds > 1 && rounds * elements > most) break;
      if (threads <= kMaxThreads) counts.insert(static_cast<int>(threads));
    }
  }
  return counts;
}

// A pass, with the tilings that are worth trying.
class PassModel {
 public:
  PassModel(const Graph& graph, const PassOutline& pass, const PassOptions& options, const DeviceSpec& spec)
      : workload_(graph, pass, options) {
    const ColumnOrder order(graph, pass);
    const int64_t room = largest_tile(graph.ring.compute, spec) * (graph.read_by(pass.first_stage).is_complex ? 1 : 2);
    for (const int64_t columns : column_counts(graph, order, room)) {
      Tiling tiling = order.take(columns);
      if (!fills_tensor_tiles(graph, pass, tiling)) continue;
      if (tilings_.empty() || tilings_.back().columns != tiling.columns())
        tilings_.emplace_back(graph, workload_, std::move(tiling));
    }
  }

  const std::vector<TiledPass>& tilings() const { return tilings_; }
  double elements(const TiledPass& tiling) const { return double(tiling.columns * workload_.elements_per_column()); }

  PassChoice nearest(double wanted) const {
    const auto mismatch = [&](const TiledPass& tiling) {
      const double ratio = elements(tiling) / wanted;
      return std::max(ratio * ratio, 1 / ratio);
    };
    return &*std::ranges::min_element(tilings_, {}, mismatch);
  }

 private:
  std::set<int64_t> column_counts(const Graph& graph, const ColumnOrder& order, int64_t room) const {
    double available = 1;
    for (const Dim dim : workload_.pass().carried) available *= double(graph.extent(dim));
    const int64_t line = workload_.elements_per_column();
    const int64_t most = std::min(std::max<int64_t>(room / line, line <= longest_line(room) ? 1 : 0),
                                  static_cast<int64_t>(std::min(2 * available - 1, 1e9)));
    // Small tiles only pay when there are too few large ones to fill the GPU.
    const double ample = graph.ring.compute == Scalar::u256 ? 256 : 1024;
    const double smallest = std::max(64.0, std::min({available * double(line) / 1024, ample, double(room) / 2}));
    const int64_t least =
        std::max<int64_t>(1, std::min(ceil_div(static_cast<int64_t>(smallest), line), ceil_div(most, 2)));

    std::set<int64_t> counts;
    for (int64_t count = 1; count <= most; count *= 2) counts.insert(count);
    const int64_t extent = workload_.pass().extent(graph, order.leading());
    for (int64_t count = 4; order.is_strided() && count <= std::min<int64_t>(most, 48); ++count) {
      // Take a divisor of the extent, or a power of two that is enlarged just enough to absorb the remainder.
      const int64_t whole_tiles = std::max<int64_t>(1, extent / static_cast<int64_t>(std::bit_floor(uint64_t(count))));
      if (extent % count == 0 || count == ceil_div(extent, whole_tiles)) counts.insert(count);
    }
    // Whole scale groups, which spare the launch a second run.
    const EndSteps* const measured = measured_steps(graph, workload_.pass());
    const int64_t group = measured != nullptr ? measured->scale_group : 0;
    for (int64_t count = group; count > 0 && count <= most; count *= 2) counts.insert(count);
    // A tile of several whole rows stays aligned even when a single row is not.
    for (int64_t count = extent; order.is_strided() && count <= most; count *= 2) counts.insert(count);
    // Columns that fill a block, unless their count could keep the rows aligned.
    for (const int64_t threads : {128, 256})
      counts.insert(order.is_strided() && extent % 2 == 0 ? 0 : threads / workload_.stages()[0].items);
    std::erase_if(counts, [&](int64_t count) { return count < least || count > most; });
    return counts;
  }

  PassWorkload workload_;
  std::vector<TiledPass> tilings_;
};

// The model is too coarse to choose a lag, so these are measured. More slack pays where blocks compute for longer, and
// through a FIFO, where both ends can wait. Passes that are limited by L2 do better to keep less in it.
int usual_lag(const Graph& graph, std::span<const PassChoice> passes) {
  const PassOutline& first = passes[0]->workload->pass();
  const bool widens = bytes_of(first.source.scalar) < bytes_of(graph.ring.compute);
  if (first.target.space == Space::fifo) return widens ? LaunchOptions{}.lag : 130;
  if (graph.ring.field && graph.ring.compute != Scalar::u256) return graph.ring.compute == Scalar::u64 ? 120 : 90;
  return graph.ring.field || passes.size() > 2 ? LaunchOptions{}.lag : 75;
}

// What a mapping's columns= says of the pass. In a cluster it counts only the digits that all the passes carry.
int64_t columns_option(std::span<const PassChoice> passes, const TiledPass& pass) {
  if (pass.tiling.dealt == kNoDim) return pass.columns;
  int64_t columns = 1;
  for (const Share& share : pass.tiling.shares) {
    if (std::ranges::all_of(passes, [&](PassChoice other) { return other->tiling.find(share.dim) != nullptr; }))
      columns *= share.columns;
  }
  return columns;
}

// Short lines that one pass only adds up keep DRAM busy by themselves. Prefetching gains them 1%, or costs them 4%.
bool has_light_lines(const Graph& graph, const PassWorkload& pass) {
  const auto adds = [](const Step& step) { return step.kind == Step::Kind::pairs && step.rule != PairRule::matrix; };
  const auto only_adds = [&](const Stage& stage) { return std::ranges::all_of(stage.steps, adds); };
  return bytes_of(graph.ring.data) == 4 && graph.ring.compute == graph.ring.data &&
         pass.stages().size() == graph.stages.size() && pass.elements_per_column() <= kLongestShortLine &&
         std::ranges::all_of(graph.stages, only_adds) && std::ranges::none_of(graph.arrays, &Array::steps);
}

class Shortlist {
 public:
  Shortlist(const Graph& graph, const Machine& machine, size_t count)
      : graph_(graph), machine_(machine), count_(count) {
    double bytes = bytes_of(graph.ring.compute);
    for (const Dim dim : graph.arrays[graph.input].dims) bytes *= double(graph.extent(dim));
    exceeds_l2_ = bytes > double(machine.card.spec.l2_bytes);
  }

  // Complex and 16-bit units do not spill when they are a few registers short. Modular ones may, which the model cannot
  // foresee, so they get a tight fit only in a search whose results a calibration or a tuner will rank. Their
  // convolutions usually do, by up to hundreds of bytes.
  bool may_fit_tightly() const {
    if (!graph_.ring.field && !graph_.ring.is_complex) return bytes_of(graph_.ring.data) == 2;
    if (!graph_.ring.field) return graph_.stages[graph_.stages.size() / 2].is_complex;
    return count_ > 1 && std::ranges::none_of(graph_.stages, [](const Stage& stage) { return stage.filter(); });
  }

  // `shape` gives the threads and the cluster. Where an SM holds few blocks, one more may be worth a tight fit.
  void consider(std::span<const PassChoice> passes, LaunchOptions shape) {
    const DeviceSpec& spec = machine_.card.spec;
    shape.blocks = blocks_that_fit(graph_, passes, shape, spec, Fit::comfortable);
    if (shape.blocks == 0) return;
    add(passes, shape);
    if (may_be_resident(passes, shape))
      consider(passes, {.threads = shape.threads, .cluster = shape.cluster, .resident = 1});
    if (shape.blocks <= kFewBlocks && exceeds_l2_ && may_fit_tightly() &&
        blocks_that_fit(graph_, passes, shape, spec, Fit::tight) > shape.blocks) {
      ++shape.blocks;
      add(passes, shape);
    }
  }

  bool exceeds_l2() const { return exceeds_l2_; }
  std::vector<LaunchChoice> take() { return std::move(best_); }

 private:
  // Many small blocks hide one another's loads without it.
  bool may_be_resident(std::span<const PassChoice> passes, const LaunchOptions& shape) const {
    return shape.resident == 0 && (shape.cluster > 1 || (passes.size() == 1 && shape.blocks == 1)) &&
           passes[0]->tiles > blocks_held(shape, machine_.card.spec) &&
           can_fetch_ahead(graph_, passes[0]->workload->pass());
  }

  // As measured: long lines of 16-bit reals gain up to 10% by looking as many bytes ahead as those of floats.
  int usual_prefetch(const TiledPass& first, const LaunchOptions& options) const {
    const bool is_narrow = !graph_.ring.is_complex && bytes_of(first.workload->pass().source.scalar) == 2;
    const bool is_long = first.reads_stretch && first.workload->elements_per_column() > kLongestShortLine;
    return is_narrow && is_long && options.cluster == 1 ? 2 * kUsualPrefetch : kUsualPrefetch;
  }

  // Blocks that load in turn with computing leave DRAM idle meanwhile. A stretch costs almost nothing to prefetch, but
  // a tile must be gone through twice, so the model weighs that.
  double with_best_prefetch(std::span<const PassChoice> passes, LaunchOptions& options) const {
    const LaunchEstimate plain = estimate_launch(graph_, passes, options, machine_);
    const TiledPass& first = *passes[0];
    const bool may_prefetch = options.resident == 0 && (passes.size() == 1 || options.cluster > 1) &&
                              plain.miss_share >= kLeastPrefetchedShare &&
                              first.tiles > blocks_held(options, machine_.card.spec);
    if (!may_prefetch || (first.reads_stretch ? has_light_lines(graph_, *first.workload)
                                              : first.read.run_bytes < kLeastPrefetchedRunBytes))
      return plain.seconds;
    options.prefetch = usual_prefetch(first, options);
    const double seconds = estimate_launch(graph_, passes, options, machine_).seconds;
    if (first.reads_stretch || seconds < plain.seconds) return seconds;
    options.prefetch = 0;
    return plain.seconds;
  }

  // Only the first blocks find L1 empty, and their first stage's tables arrive with its data.
  bool gains_by_preloading(std::span<const PassChoice> passes, const LaunchOptions& options) const {
    constexpr double kFewWaves = 8;
    const auto reads_tables_late = [&](PassChoice pass) {
      const std::vector<StageWork>& stages = pass->workload->stages();
      return std::any_of(stages.begin() + (pass == passes[0] ? 1 : 0), stages.end(),
                         [](const StageWork& stage) { return stage.table_footprint > 0; });
    };
    return machine_.is_calibrated && options.resident == 0 && graph_.ring.moduli() == 1 &&
           passes[0]->tiles <= kFewWaves * blocks_held(options, machine_.card.spec) &&
           std::ranges::any_of(passes, reads_tables_late);
  }

  void add(std::span<const PassChoice> passes, LaunchOptions options) {
    const bool is_joined = passes.size() > 1 && options.cluster == 1;
    // With few tiles, asking for many blocks on an SM would only deny each thread the registers to read tables early.
    double tiles = 0;
    for (const PassChoice pass : passes.first(is_joined ? passes.size() : 1)) tiles += pass->tiles;
    const auto ample_blocks = kRegistersPerSm / kAmpleRegisters / options.threads;
    const double sms = blocks_held({.cluster = options.cluster}, machine_.card.spec);
    const double needed = std::max<double>(std::ceil(tiles / sms), ample_blocks);
    options.blocks = static_cast<int>(std::min<double>(options.blocks, needed));
    const double seconds = with_best_prefetch(passes, options);
    const auto place = std::find_if(best_.begin(), best_.end(), [&](const auto& b) { return seconds < b.seconds; });
    if (static_cast<size_t>(place - best_.begin()) == count_) return;
    if (is_joined && exceeds_l2_) options.lag = usual_lag(graph_, passes);
    options.preload = !is_joined && gains_by_preloading(passes, options) ? 1 : 0;
    LaunchChoice choice{seconds, {}, options};
    for (const PassChoice pass : passes) {
      choice.passes.push_back(pass->workload->options());
      choice.passes.back().columns = static_cast<int>(columns_option(passes, *pass));
    }
    best_.insert(place, std::move(choice));
    if (best_.size() > count_) best_.pop_back();
  }

  const Graph& graph_;
  const Machine& machine_;
  size_t count_;
  bool exceeds_l2_ = false;
  std::vector<LaunchChoice> best_;
};

void add_cluster_choices(const Graph& graph, const LaunchOutline& launch, const PassOptions& options,
                         const DeviceSpec& spec, Shortlist& shortlist);

void add_choices(const Graph& graph, const LaunchOutline& launch, const PassOptions& options, const DeviceSpec& spec,
                 Shortlist& shortlist) {
  if (launch.is_clustered()) return add_cluster_choices(graph, launch, options, spec, shortlist);
  std::vector<PassModel> passes;
  passes.reserve(launch.passes.size());
  for (const PassOutline& pass : launch.passes) {
    if (passes.emplace_back(graph, pass, options, spec).tilings().empty()) return;
  }
  std::vector<PassChoice> choices(passes.size());
  std::set<std::vector<int64_t>> tried;
  // Joined passes share a block size. Each in turn picks the tile's size, and the others match it as best they can.
  for (const PassModel& anchor : passes) {
    for (const TiledPass& tiling : anchor.tilings()) {
      std::vector<int64_t> key{0};
      for (size_t p = 0; p < passes.size(); ++p) {
        choices[p] = passes[p].nearest(anchor.elements(tiling));
        key.push_back(choices[p]->columns);
      }
      for (const int threads : thread_counts(tiling)) {
        key[0] = threads;
        if (passes.size() == 1 || tried.insert(key).second) shortlist.consider(choices, {.threads = threads});
      }
    }
  }
}

// The sizes of cluster that leave the least of their tiles empty, with these columns.
std::vector<std::vector<Tiling>> even_deals(const Graph& graph, const LaunchOutline& launch, const Tiling& common,
                                            int64_t least_blocks, int64_t most_blocks, const DeviceSpec& spec) {
  constexpr double kMostWaste = 1.2;
  constexpr size_t kMostDeals = 4;
  std::multimap<double, std::vector<Tiling>> by_waste;
  for (auto blocks = static_cast<int>(least_blocks); blocks <= most_blocks; ++blocks) {
    std::vector<Tiling> tilings;
    double waste = 0;
    for (const PassOutline& pass : launch.passes) {
      std::optional<Tiling> tiling = dealt_tiling(graph, pass, common, blocks);
      if (!tiling) return {};
      waste += double(tiling->extent(graph, tiling->dealt) * blocks) / double(graph.extent(tiling->dealt));
      tilings.push_back(std::move(*tiling));
    }
    waste /= double(tilings.size());
    if (waste <= kMostWaste)
      by_waste.emplace(waste / blocks_held({.blocks = 2, .cluster = blocks}, spec), std::move(tilings));
  }
  const Dim sent_unit = graph.stages[launch.passes[0].end_stage - 1].unit;
  std::vector<std::vector<Tiling>> deals;
  for (auto& [waste, tilings] : by_waste) {
    const bool sends_whole_warps = sent_unit != kNoDim && graph.extent(sent_unit) == tilings[0].tiles();
    if (deals.size() < kMostDeals || sends_whole_warps) deals.push_back(std::move(tilings));
  }
  return deals;
}

void add_cluster_choices(const Graph& graph, const LaunchOutline& launch, const PassOptions& options,
                         const DeviceSpec& spec, Shortlist& shortlist) {
  constexpr int64_t kLeastTileBytes = 4 << 10;
  constexpr int64_t kEasyTileBytes = 64 << 10;
  std::deque<PassWorkload> workloads;
  for (const PassOutline& pass : launch.passes) workloads.emplace_back(graph, pass, options);
  const PassOutline whole = as_one_pass(launch);
  const ColumnOrder order(graph, whole);
  const Array& handed = graph.read_by(launch.passes[1].first_stage);
  const int64_t column_bytes =
      whole.elements_per_column(graph, handed.dims) * bytes_of(graph.ring.compute) * (handed.is_complex ? 2 : 1);
  const int64_t room = spec.shared_bytes_per_block / 2;
  for (int64_t columns = 1; columns <= (order.is_strided() ? kLineBytes : 1); columns *= 2) {
    const Tiling common = order.take(columns);
    const int64_t bytes = common.columns() * column_bytes;
    if (common.columns() * 2 <= columns || bytes > room * spec.largest_cluster) break;
    if (order.is_strided() && columns * bytes_of(whole.source.scalar) < kSectorBytes / 2) continue;
    // Spreading what one block holds with ease helps only to fill the GPU.
    if (bytes <= kEasyTileBytes && shortlist.exceeds_l2()) continue;
    for (std::vector<Tiling>& tilings :
         even_deals(graph, launch, common, std::max<int64_t>(2, ceil_div(bytes, room)),
                    std::min<int64_t>(spec.largest_cluster, bytes / kLeastTileBytes), spec)) {
      const auto blocks = static_cast<int>(tilings[0].find(tilings[0].dealt)->tiles);
      std::deque<TiledPass> tiled;
      std::vector<PassChoice> choices;
      std::set<int> counts;
      for (Tiling& tiling : tilings) {
        if (!fills_tensor_tiles(graph, launch.passes[tiled.size()], tiling)) break;
        choices.push_back(&tiled.emplace_back(graph, workloads[tiled.size()], std::move(tiling)));
        counts.merge(thread_counts(tiled.back()));
      }
      if (choices.size() < tilings.size()) continue;
      for (const int threads : counts) shortlist.consider(choices, {.threads = threads, .cluster = blocks});
    }
  }
}

// Otherwise the launch is the same as with half of it, and would only crowd other mappings out of the shortlist.
bool is_changed_by_vector(const Graph& graph, const LaunchOutline& launch, int vector) {
  return std::ranges::any_of(launch.passes, [&](const PassOutline& pass) {
    return std::ranges::any_of(std::array{pass.first_stage, pass.end_stage - 1}, [&](size_t stage) {
      return stage_vector(graph, pass, stage, vector) != stage_vector(graph, pass, stage, vector / 2);
    });
  });
}

}  // namespace

int64_t largest_tile(Scalar compute, const DeviceSpec& spec) {
  // Values may fill five eighths of the registers.
  const int64_t bytes = std::min(spec.shared_bytes_per_block * 13 / 14, kRegistersPerSm * 4 * 5 / 8);
  return bytes / 2 / bytes_of(compute);
}

std::vector<LaunchChoice> best_launches(const Graph& graph, const LaunchOutline& launch, const Machine& machine,
                                        size_t count) {
  const auto sends = [&](const PassOutline& pass) {
    return pass.target.space != Space::inbox || why_unsendable(graph, pass).empty();
  };
  if (!std::ranges::all_of(launch.passes, sends)) return {};
  Shortlist shortlist(graph, machine, count);
  // Complex units fill the registers by themselves. Real ones have room to move 4 to 16 bytes at a time.
  const int bytes = bytes_of(launch.passes[0].source.scalar);
  const bool is_all_real = std::ranges::none_of(graph.stages, [](const Stage& s) { return s.is_complex; });
  // Eight 16-bit values at a time take some 3% longer than four, unless that keeps more of a scale group in a thread.
  const int least_bytes = measured_steps(graph, launch.passes.back()) != nullptr ? 2 : 4;
  const int widest = is_all_real ? std::max(1, kWidestAccessBytes / std::max(bytes, least_bytes)) : 1;
  const int split = table_limit(graph, launch);
  const int narrowest = is_all_real ? std::max(1, 4 / bytes) : 1;
  for (int vector = narrowest; vector <= widest; vector *= 2) {
    if (vector > narrowest && !is_changed_by_vector(graph, launch, vector)) break;
    const PassOptions options{.vector = vector, .twiddles = default_twiddles(graph.ring.compute), .split = split};
    add_choices(graph, launch, options, machine.card.spec, shortlist);
  }
  // A product in software costs far more than reading a twiddle, even from L2.
  if (is_software(graph.ring.compute, graph.ring.precision) && !is_all_real)
    add_choices(graph, launch, {.twiddles = Twiddles::table, .split = kWholeTableKib}, machine.card.spec, shortlist);
  return shortlist.take();
}

}  // namespace wingbeat::engine
