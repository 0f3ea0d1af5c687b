#include "engine/plan/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "engine/math/integers.hpp"
#include "engine/plan/geometry.hpp"
#include "engine/plan/limits.hpp"

namespace wingbeat::engine {
namespace {

constexpr double kSectorBytes = 32;
constexpr double kSchedulers = 4;
constexpr int kMaxRegistersPerThread = 255;

// Totals over a launch. Cycles are summed over all tiles, as if one SM ran them.
struct Demand {
  double tiles = 0;
  double dram_bytes = 0;
  double l2_bytes = 0;
  double issue_cycles = 0;
  double wavefront_cycles = 0;
  double latency_cycles = 0;
  double code_size = 0;
  double handed_over_bytes = 0;
  double passing_bytes = 0;
};

class LaunchModel {
 public:
  LaunchModel(const Flow& flow, std::span<const PassChoice> passes, const LaunchOptions& options,
              const Machine& machine)
      : flow_(flow), passes_(passes), options_(options), card_(machine.card), weights_(machine.weights) {}

  double seconds() {
    for (const PassChoice& pass : passes_) add_pass(pass);
    const double stall = passes_.size() > 1 ? add_hand_over() : 0;
    const double sms = card_.spec.sm_count;
    const double resident = sms * options_.blocks;
    // The busiest SM sets the time, which matters when there are few tiles.
    const double per_sm = std::ceil(demand_.tiles / sms) / demand_.tiles / card_.clock_hertz;
    const double waves = std::max(1.0, demand_.tiles / resident + (demand_.tiles > resident ? 0.5 : 0));
    const double misses = std::clamp(2 * demand_.passing_bytes / double(card_.spec.l2_bytes) - 0.5, 0.0, 1.0);
    const double cold_code = std::max(1.0, std::sqrt(demand_.code_size / weights_.code_limit));
    const std::array<double, 5> times{
        demand_.dram_bytes * misses / card_.memory_bytes_per_second,
        demand_.l2_bytes / (card_.memory_bytes_per_second * weights_.l2_speedup),
        demand_.issue_cycles * cold_code * per_sm,
        demand_.wavefront_cycles * per_sm,
        demand_.latency_cycles / demand_.tiles * (waves + stall) / card_.clock_hertz,
    };
    double blend = 0;
    for (const double time : times) blend += std::pow(time * 1e6, weights_.sharpness);
    return std::pow(blend, 1 / weights_.sharpness) * 1e-6 + weights_.launch_seconds +
           (passes_.size() > 1 ? weights_.clear_seconds : 0);
  }

 private:
  void add_pass(const PassChoice& pass) {
    double tiles = 1;
    double filled = 1;  // Tiles' worth of columns that exist.
    for (const Share& share : pass.tiling->shares) {
      tiles *= double(ceil_div(flow_.extent(share.dim), share.columns));
      filled *= double(flow_.extent(share.dim)) / double(share.columns);
    }
    const TileWork work = pass.workload->work(pass.tiling->columns(), options_.threads);
    const Traffic read = pass.workload->read(*pass.tiling);
    const Traffic write = pass.workload->write(*pass.tiling);
    const bool is_first = &pass == &passes_.front();
    const bool is_last = &pass == &passes_.back();
    demand_.tiles += tiles;
    demand_.code_size += work.code_size;
    demand_.passing_bytes += filled * ((is_first ? read.bytes : 0) + (is_last ? write.bytes : 0));
    demand_.dram_bytes += filled * ((is_first ? dram_bytes(read) : 0) + (is_last ? dram_bytes(write) : 0));
    if (!is_last) demand_.handed_over_bytes += filled * write.bytes;
    // L1 gathers a tile's scattered reads, except those that must come from L2.
    const double read_bytes =
        is_first ? std::min(l2_bytes(read), whole_sectors(read) + read.bytes / 4) : l2_bytes(read);
    const double moved =
        read_bytes + weights_.l2_write_weight * l2_bytes(write) + weights_.table_weight * work.table_bytes;
    demand_.l2_bytes += filled * moved;

    const double issue = weights_.issue_weight * issue_cycles(work) + weights_.block_cycles;
    const double wavefronts =
        weights_.wavefront_weight * work.wavefronts + weights_.line_wavefronts * (read.lines + write.lines);
    demand_.issue_cycles += tiles * issue;
    demand_.wavefront_cycles += tiles * wavefronts;
    const double alone =
        std::max(weights_.serial_share * (issue + wavefronts), weights_.instruction_cycles * work.code_size);
    const double load = weights_.load_cycles + read.bytes / weights_.sm_bytes_per_cycle;
    demand_.latency_cycles +=
        tiles * (load * (is_first && options_.prefetch > 0 ? 1 - weights_.prefetch_saving : 1) +
                 write.bytes / weights_.sm_bytes_per_cycle + alone + weights_.stage_cycles * work.stages +
                 (passes_.size() > 1 ? weights_.join_cycles : 0));
  }

  double issue_cycles(const TileWork& work) const {
    const double arithmetic = flow_.compute == Scalar::f16 ? work.arithmetic * 0.75 : work.arithmetic;
    const double lanes = flow_.compute == Scalar::f64 ? card_.fp64_lanes_per_sm : card_.fp32_lanes_per_sm;
    return std::max((arithmetic + work.other_instructions) / kSchedulers, arithmetic * kWarpThreads / lanes);
  }

  static double whole_sectors(const Traffic& traffic) {
    return traffic.bytes / traffic.run_bytes * std::ceil(traffic.run_bytes / kSectorBytes) * kSectorBytes;
  }

  double dram_bytes(const Traffic& traffic) const {
    return traffic.bytes * (1 + weights_.dram_run_bytes / traffic.run_bytes);
  }

  double l2_bytes(const Traffic& traffic) const {
    return std::max(traffic.sectors * kSectorBytes, traffic.lines * weights_.l2_line_bytes);
  }

  // Charges DRAM for an intermediate that outgrows L2, and returns the waves lost to consumers that wait.
  double add_hand_over() {
    std::vector<Tiling> tilings;
    for (const PassChoice& pass : passes_) tilings.push_back(*pass.tiling);
    PipelineShape shape{.passes = static_cast<int64_t>(passes_.size())};
    for (const GroupDigit& digit : form_groups(flow_, tilings)) shape.groups *= digit.count;
    const double hops = double(shape.passes) - 1;
    const double resident = double(card_.spec.sm_count) * options_.blocks;
    shape.tiles_per_step = static_cast<int64_t>(std::ceil(demand_.tiles / double(shape.groups)));
    shape.tickets_apart = static_cast<int64_t>(resident * options_.lag / 100);
    shape.group_bytes = static_cast<int64_t>(std::ceil(demand_.handed_over_bytes / hops / double(shape.groups)));
    const auto lag = double(pipeline_for(shape, card_.spec.l2_bytes).lag);
    const double alive = hops * (lag + 1) * double(shape.group_bytes);
    const double excess = alive / (weights_.l2_usable * double(card_.spec.l2_bytes)) - 1;
    demand_.dram_bytes += 2 * demand_.handed_over_bytes * std::clamp(weights_.l2_spill * excess, 0.0, 1.1);
    const double shortfall = std::max(0.0, 1 - lag * double(shape.tiles_per_step) / resident);
    const double waves = demand_.tiles / resident;
    return hops + weights_.stall_weight * shortfall * shortfall * waves;
  }

  const Flow& flow_;
  std::span<const PassChoice> passes_;
  const LaunchOptions& options_;
  const TypicalCard& card_;
  const CostWeights& weights_;
  Demand demand_;
};

}  // namespace

Machine machine_for(const DeviceSpec& spec) {
  Machine machine{typical_card(spec.architecture)};
  const DeviceSpec typical = std::exchange(machine.card.spec, spec);
  machine.card.spec.sm_count = typical.sm_count;
  machine.card.spec.l2_bytes = typical.l2_bytes;
  return machine;
}

int blocks_that_fit(const Flow& flow, std::span<const PassChoice> passes, int threads, const DeviceSpec& spec) {
  int data_registers = 0;
  int64_t shared_bytes = 0;
  for (const PassChoice& pass : passes) {
    const TileWork work = pass.workload->work(pass.tiling->columns(), threads);
    data_registers = std::max(data_registers, work.data_registers);
    shared_bytes = std::max(shared_bytes, work.shared_bytes);
  }
  // Padding, Rader's origins and the ticket.
  shared_bytes += shared_bytes / 14 + kTicketBytes;
  const int working = flow.compute == Scalar::f64 ? 36 : 24;
  const auto registers = static_cast<int>(round_up(data_registers + data_registers / 8 + working, 8));
  if (shared_bytes > spec.shared_bytes_per_block || registers > kMaxRegistersPerThread) return 0;
  // Each of the four schedulers has its own quarter of the registers.
  const int warps = kRegistersPerSm / 4 / (registers * kWarpThreads) * 4;
  return std::min(resident_blocks(spec, threads, shared_bytes),
                  warps / static_cast<int>(ceil_div(threads, kWarpThreads)));
}

double launch_seconds(const Flow& flow, std::span<const PassChoice> passes, const LaunchOptions& options,
                      const Machine& machine) {
  return LaunchModel(flow, passes, options, machine).seconds();
}

}  // namespace wingbeat::engine
