#include "engine/plan/launch_search.hpp"

#include <algorithm>
#include <cmath>

#include "engine/math/integers.hpp"
#include "engine/plan/limits.hpp"
#include "engine/plan/lower_pass.hpp"

namespace wingbeat::engine {
namespace {

constexpr int kMostElementsPerThread = 64;

void sort_unique(std::vector<int64_t>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

std::vector<int64_t> column_counts(const Flow& flow, const PassOutline& pass, const PassModel& model, int64_t room) {
  double available = 1;
  for (const Dim dim : pass.carried) available *= double(flow.extent(dim));
  const int64_t elements = model.workload.elements_per_column();
  const auto most = static_cast<int64_t>(std::min(double(room / elements), 2 * available - 1));
  if (most == 0) return {};
  // Small tiles only pay when there are too few large ones to fill the GPU.
  const double total = available * double(elements);
  const auto least_elements = static_cast<int64_t>(std::clamp(total / 1024, 64.0, std::min(1024.0, double(room) / 2)));
  const int64_t least = std::min(ceil_div(least_elements, elements), ceil_div(most, 2));

  std::vector<int64_t> counts;
  for (int64_t count = 1; count <= most; count *= 2) counts.push_back(count);
  const int64_t extent = flow.extent(model.order.leading());
  if (model.order.is_strided()) {
    for (int64_t count = 4; count <= std::min<int64_t>(most, 48); ++count) {
      const bool evens_out =
          count == ceil_div(extent, std::max<int64_t>(1, extent / (int64_t{1} << (ceil_log2(count + 1) - 1))));
      if (extent % count == 0 || evens_out) counts.push_back(count);
    }
  } else {
    for (const int64_t threads : {128, 256}) counts.push_back(threads / model.workload.stages()[0].items);
  }
  std::erase_if(counts, [&](int64_t count) { return count < least || count > most; });
  sort_unique(counts);
  return counts;
}

// Enough threads for some stage's items in a whole number of rounds.
std::vector<int64_t> thread_counts(const PassModel& model, int64_t columns) {
  const std::vector<StageWork>& stages = model.workload.stages();
  const auto by_radix = [](const StageWork& a, const StageWork& b) { return a.radix < b.radix; };
  const int widest = std::max_element(stages.begin(), stages.end(), by_radix)->radix;
  std::vector<int64_t> counts;
  for (const StageWork& stage : stages) {
    if (stage.radix * 4 <= widest) continue;
    for (int64_t rounds = 1; rounds == 1 || rounds * stage.radix <= kMostElementsPerThread * 2 / 3; rounds *= 2) {
      counts.push_back(round_up(ceil_div(stage.items * columns, rounds), kWarpThreads));
    }
  }
  std::erase_if(counts, [](int64_t threads) { return threads > kMaxThreads; });
  sort_unique(counts);
  return counts;
}

const Tiling& nearest_tiling(const PassModel& model, double elements) {
  const auto mismatch = [&](const Tiling& tiling) {
    const double ratio = double(tiling.columns() * model.workload.elements_per_column()) / elements;
    return std::max(ratio * ratio, 1 / ratio);
  };
  return *std::min_element(model.tilings.begin(), model.tilings.end(),
                           [&](const Tiling& a, const Tiling& b) { return mismatch(a) < mismatch(b); });
}

}  // namespace

int64_t largest_tile(Scalar compute, const DeviceSpec& spec) {
  // Values may fill five eighths of the registers.
  const int64_t bytes = std::min(spec.shared_bytes_per_block * 13 / 14, kRegistersPerSm * 4 * 5 / 8);
  return bytes / 2 / bytes_of(compute);
}

PassModel::PassModel(const Flow& flow, const PassOutline& pass, const DeviceSpec& spec)
    : workload(flow, pass), order(flow, pass) {
  const bool is_real = std::all_of(workload.stages().begin(), workload.stages().end(),
                                   [](const StageWork& stage) { return stage.radix == 1; });
  const int64_t room =
      largest_tile(flow.compute, spec) * (is_real || !flow.arrays[pass.first_stage].is_complex ? 2 : 1);
  for (const int64_t columns : column_counts(flow, pass, *this, room)) {
    Tiling tiling = order.take(columns);
    if (tilings.empty() || tilings.back().columns() != tiling.columns()) tilings.push_back(std::move(tiling));
  }
}

std::vector<LaunchChoice> best_launches(const Flow& flow, std::span<const PassModel> passes, const Machine& machine,
                                        size_t count) {
  if (std::any_of(passes.begin(), passes.end(), [](const PassModel& pass) { return pass.tilings.empty(); })) return {};
  std::vector<LaunchChoice> best;
  std::vector<PassChoice> choices(passes.size());
  std::vector<std::vector<int64_t>> tried;
  // Joined passes share a block size, so each in turn sets the tile and the others come as near as they can.
  for (const PassModel& anchor : passes) {
    for (const Tiling& tiling : anchor.tilings) {
      const auto elements = double(tiling.columns() * anchor.workload.elements_per_column());
      std::vector<int64_t> key{0};
      for (size_t p = 0; p < passes.size(); ++p) {
        choices[p] = {&passes[p].workload, &nearest_tiling(passes[p], elements)};
        key.push_back(choices[p].tiling->columns());
      }
      for (const int64_t threads : thread_counts(anchor, tiling.columns())) {
        key[0] = threads;
        if (std::find(tried.begin(), tried.end(), key) != tried.end()) continue;
        if (passes.size() > 1) tried.push_back(key);
        LaunchOptions options{static_cast<int>(threads)};
        options.blocks = blocks_that_fit(flow, choices, options.threads, machine.card.spec);
        if (options.blocks == 0) continue;
        const double seconds = launch_seconds(flow, choices, options, machine);
        const auto place = std::find_if(best.begin(), best.end(), [&](const auto& b) { return seconds < b.seconds; });
        if (static_cast<size_t>(place - best.begin()) == count) continue;
        std::vector<PassOptions> pass_options;
        for (size_t p = 1; p < key.size(); ++p) {
          pass_options.push_back({.columns = static_cast<int>(key[p]), .twiddles = default_twiddles(flow.compute)});
        }
        best.insert(place, {seconds, std::move(pass_options), options});
        if (best.size() > count) best.pop_back();
      }
    }
  }
  return best;
}

}  // namespace wingbeat::engine
