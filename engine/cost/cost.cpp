#include "engine/cost/cost.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/cost/occupancy.hpp"
#include "engine/cost/prediction.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

constexpr double kAmpleTileBytes = 24 << 10;
constexpr double kIntegerLanes = 64;

// The time of work that needs several resources, and keeps none of them busy all the time.
double soft_maximum(std::initializer_list<double> times, double sharpness) {
  const double most = std::max(times);
  double sum = 0;
  for (const double time : times) sum += time < most ? std::pow(time / most, sharpness) : 1;
  return most * std::pow(sum, 1 / sharpness);
}

// Totals over a launch. Cycles are summed over all tiles, as if one SM ran them.
struct Demand {
  double tiles = 0;
  double dram_bytes = 0;
  double l2_bytes = 0;
  double sent_bytes = 0;
  double issue_cycles = 0;
  double wavefront_cycles = 0;
  double latency_cycles = 0;
  double path_cycles = 0;  // Through one tile of each pass.
  double code_size = 0;
  double handed_over_bytes = 0;
  double group_bytes = 0;
  double passing_bytes = 0;
  double table_bytes = 0;
  double table_footprint = 0;
  int stages = 0;
  int data_registers = 0;
  int fetched_registers = 0;
};

class LaunchModel {
 public:
  LaunchModel(const Graph& graph, std::span<const PassChoice> passes, const LaunchOptions& options,
              const Machine& machine)
      : graph_(graph),
        passes_(passes),
        options_(options),
        card_(machine.card),
        weights_(machine.weights),
        is_clustered_(options.cluster > 1),
        is_joined_(passes.size() > 1 && !is_clustered_) {}

  LaunchEstimate estimate() {
    for (const PassChoice pass : passes_) add_pass(*pass);
    demand_.data_registers += demand_.fetched_registers;
    const double stall = is_joined_ ? add_hand_over() : 0;
    const double resident = blocks_held(options_, card_.spec);
    // The busiest SM sets the time, which matters when there are few tiles.
    const double per_sm = std::ceil(demand_.tiles * options_.blocks / resident) / demand_.tiles / card_.clock_hertz;
    const double waves = options_.resident > 0
                             ? std::ceil(demand_.tiles / resident)
                             : std::max(1.0, demand_.tiles / resident + (demand_.tiles > resident ? 0.5 : 0));
    if (options_.resident > 0) add_residence(waves);
    const double misses = miss_share();
    const double hidden = options_.resident > 0 ? 1 : is_prefetched() ? 1 - 1 / waves : 0;
    demand_.latency_cycles += demand_.tiles * misses * (1 - hidden) * weights_.miss_cycles;
    if (!is_prefetched() && options_.resident == 0 && !is_joined_) demand_.dram_bytes *= weights_.unfetched_dram;
    demand_.path_cycles += misses * weights_.miss_cycles;
    const double crowding =
        double(demand_.data_registers) * options_.threads * options_.blocks / (kRegistersPerSm / 2.0);
    const double in_step =
        is_clustered_
            ? 1 + weights_.cluster_idle_blocks / (options_.blocks + (options_.resident > 0 ? weights_.fetch_blocks : 0))
            : 1;
    const double few_warps = 1 + by_ring(weights_.idle_warps, weights_.field_idle_warps) * kWarpThreads /
                                     (options_.threads * options_.blocks);
    const std::array<double, 6> times{
        demand_.dram_bytes * misses / (card_.memory_bytes_per_second * weights_.dram_speed),
        demand_.l2_bytes / (card_.memory_bytes_per_second * by_ring(weights_.l2_speed, weights_.field_l2_speed)),
        demand_.issue_cycles * cold_code() * per_sm * few_warps * in_step,
        demand_.wavefront_cycles * per_sm * few_warps * in_step,
        std::max(demand_.latency_cycles / demand_.tiles * (waves + stall), demand_.path_cycles) / card_.clock_hertz,
        demand_.sent_bytes / weights_.sent_bytes_per_cycle * per_sm,
    };
    const auto [dram, l2, issue, wavefronts, latency, sending] = times;
    const double sum = dram + l2 + issue + wavefronts + latency;
    const double in_sm =
        soft_maximum({issue, wavefronts, latency}, by_ring(weights_.sharpness, weights_.field_sharpness));
    const double on_chip = soft_maximum({in_sm, l2}, weights_.l2_sharpness);
    const double busy = soft_maximum({on_chip, dram, sending}, weights_.dram_sharpness) + weights_.drag * sum +
                        weights_.lockstep * (sum - std::ranges::max(times)) / waves;
    const int spilled = comfortable_registers(demand_.data_registers, graph_.ring, is_joined_) -
                        registers_allowed(options_.threads, options_.blocks);
    const double spill_weight = options_.resident > 0 ? weights_.resident_spill_weight
                                                      : by_ring(weights_.spill_weight, weights_.field_spill_weight);
    const double seconds = busy * (1 + spill_weight * std::max(spilled, 0) + deep_spill(spilled) +
                                   by_ring(weights_.crowding_weight, weights_.field_crowding_weight) * crowding *
                                       crowding * crowding * crowding) +
                           weights_.launch_seconds + (is_joined_ ? weights_.clear_seconds : 0) +
                           (is_clustered_ ? weights_.cluster_seconds : 0);
    const double copy_seconds = demand_.passing_bytes * misses / card_.memory_bytes_per_second;
    return {seconds * passes_.back()->runs, times, misses, copy_seconds, demand_.tiles, demand_.group_bytes, -spilled};
  }

 private:
  double by_ring(double usual, double modular) const { return graph_.ring.field ? modular : usual; }

  // A thread that is far short of registers for a large tile may spill hundreds of bytes, and such a tile leaves little
  // of L1 for them. That took up to 2.7 times as long, but too seldom for the fit to learn.
  double deep_spill(int spilled) const {
    constexpr int kManyRegisters = 96;
    constexpr int kHarmless = 12;
    const double depth = demand_.data_registers > kManyRegisters ? std::max(0, spilled - kHarmless) / 16.0 : 0;
    return depth * depth;
  }

  bool is_prefetched() const {
    return options_.prefetch > 0 && passes_.front()->tiles > card_.spec.sm_count * options_.blocks;
  }

  // What is transformed in place has just been written, or fetched, by something else.
  double miss_share() const {
    const bool is_cold = graph_.is_in_place && passes_.front()->workload->pass().first_stage == 0;
    const double least = is_cold ? std::min(1.0, weights_.in_place_misses) : 0;
    return std::clamp(weights_.miss_slope * demand_.passing_bytes / double(card_.spec.l2_bytes) - weights_.miss_offset,
                      least, 1.0);
  }

  // Whether the kernel finds each value's receiver by dividing. Such sends also break up a warp's.
  bool sends_unevenly(const TiledPass& pass) const {
    const PassOutline& outline = pass.workload->pass();
    if (outline.target.space != Space::inbox) return false;
    const Tiling& next = (*std::next(std::ranges::find(passes_, &pass)))->tiling;
    const Share& dealt = *next.find(next.dealt);
    const Reach unit = outline.write.reach(graph_.stages[outline.end_stage - 1].unit);
    if (unit.root != dealt.dim) return false;
    const int64_t lanes = std::max<int64_t>(1, dealt.extent / graph_.extent(unit.dim));
    return unit.stride == 0 || (lanes % dealt.columns != 0 && dealt.columns % lanes != 0);
  }

  // How much slower instructions issue for missing their cache.
  double cold_code() const {
    // Double words are issue-bound, so they slow down sharply past the cache's 128 KiB, or 8192 instructions.
    if (is_double_word(graph_.ring.compute)) return std::clamp(1 + (demand_.code_size - 8192) / 2000, 1.0, 1.6);
    return std::max(1.0, std::sqrt(demand_.code_size / by_ring(weights_.code_limit, weights_.field_code_limit)));
  }

  void add_pass(const TiledPass& pass) {
    TileWork work = pass.workload->work(pass.columns, options_.threads);
    if (sends_unevenly(pass)) {
      const double stores = pass.write.bytes / (kWarpThreads * graph_.ring.twiddle_bytes());
      work.other_instructions += stores * weights_.uneven_send_instructions;
      work.wavefronts += stores * weights_.uneven_send_wavefronts;
    }
    if (&pass == passes_.front() && options_.prefetch > 0 && !pass.reads_stretch) {
      const double views = pass.workload->pass().read.links.empty() ? 0 : weights_.viewed_prefetch_instructions;
      work.other_instructions += views * pass.read.bytes / (kWarpThreads * graph_.ring.twiddle_bytes());
      work.wavefronts += weights_.prefetch_wavefronts * pass.read.lines;
    }
    const PassOutline& outline = pass.workload->pass();
    for (const auto& [home, side] : {std::pair{&outline.source, &pass.read}, {&outline.target, &pass.write}}) {
      if (bytes_of(home->scalar) < bytes_of(graph_.ring.compute))
        work.other_instructions += weights_.narrow_instructions * side->bytes / bytes_of(home->scalar) / kWarpThreads;
    }
    // A prepared filter costs what a table does, by the sectors that it is read in.
    const Traffic filter = pass.workload->filter(pass.tiling);
    work.wavefronts += filter.lines;
    if (filter.bytes * pass.tiles > kAmpleTileBytes * double(graph_.extent(kBatchDim)))
      work.table_bytes += filter.sectors * kSectorBytes;
    add_memory(pass, work);
    add_sm(pass, work);
  }

  void add_residence(double waves) {
    const double unheld = demand_.table_footprint > kMostHeldBytes ? weights_.unheld_cycles * demand_.stages : 0;
    demand_.latency_cycles += demand_.tiles * (unheld + weights_.resident_cycles / waves);
    demand_.dram_bytes *= weights_.resident_dram;
  }

  void add_memory(const TiledPass& pass, const TileWork& work) {
    const auto& [workload, tiling, columns, read, write, reads_stretch, tiles, filled, peak_bytes, runs] = pass;
    const bool is_first = &pass == passes_.front();
    const bool is_last = &pass == passes_.back();
    const PassOutline& outline = pass.workload->pass();
    demand_.passing_bytes += filled * ((is_first ? read.bytes : 0) + (is_last ? write.bytes : 0));
    if (is_first) demand_.dram_bytes += filled * dram_bytes(read, pass.workload->nearest_read());
    if (is_last) demand_.dram_bytes += filled * dram_bytes(write, pass.workload->nearest_written());
    if (is_last) demand_.dram_bytes += filled * write.gapped_lines * weights_.gapped_line_bytes;
    if (is_last && is_joined_) demand_.l2_bytes += filled * write.partial_sectors * weights_.partial_fill_bytes;
    // A ticket, a wait and a signal weigh on L2 too, once tiles are small.
    if (is_joined_)
      demand_.l2_bytes += tiles * weights_.small_tile_weight * std::max(0.0, kAmpleTileBytes - read.bytes);
    demand_.table_bytes += filled * work.table_bytes;
    if (!is_last && is_clustered_) {
      demand_.sent_bytes += tiles * (write.sectors * kSectorBytes + write.lines * weights_.sent_line_bytes) *
                            (1 - 1.0 / options_.cluster);
    }
    if (!is_last) demand_.handed_over_bytes += filled * write.bytes;
    if (!is_last && outline.target.space == Space::fifo)
      demand_.dram_bytes += filled * write.bytes * weights_.fifo_weight;
    // L1 gathers a tile's scattered reads, except those that must come from L2.
    const double gathered = read.bytes / read.run_bytes * (std::ceil(read.run_bytes / kSectorBytes) + 1) * kSectorBytes;
    const double read_bytes = is_first ? std::min(read.sectors * kSectorBytes, gathered) : read.sectors * kSectorBytes;
    const double read_lines = read.lines * read_bytes / (read.sectors * kSectorBytes);
    const double written = write.sectors * kSectorBytes + write.partial_sectors * weights_.partial_sector_bytes;
    const double reading = is_clustered_ && !is_first ? 0 : read_bytes + weights_.l2_line_bytes * read_lines;
    const double writing = (weights_.l2_write_weight * written + weights_.l2_line_bytes * write.lines) *
                           (is_clustered_ && !is_last ? weights_.sent_l2_weight : 1);
    demand_.l2_bytes +=
        filled * (reading + writing + by_ring(weights_.table_weight, weights_.field_table_weight) * work.table_bytes);
  }

  // The cycles of L1 that a tile's load and store take.
  double port_wavefronts(const TiledPass& pass) const {
    const auto of_global = [&](const Traffic& side) {
      return weights_.line_wavefronts * side.lines +
             by_ring(weights_.scatter_wavefronts, weights_.field_scatter_wavefronts) * side.scattered_lines +
             weights_.permuted_wavefronts * side.permuted_lines;
    };
    const PassOutline& outline = pass.workload->pass();
    const double sending = weights_.sent_sector_wavefronts * pass.write.sectors +
                           weights_.sent_line_wavefronts * pass.write.lines +
                           weights_.sent_part_wavefronts * pass.write.partial_sectors;
    return (outline.source.space == Space::inbox ? pass.read.bytes / kLineBytes : of_global(pass.read)) +
           (outline.target.space == Space::inbox ? sending : of_global(pass.write));
  }

  double load_cycles(const TiledPass& pass) const {
    if (pass.workload->pass().source.space == Space::inbox)
      return weights_.hop_cycles + weights_.cluster_block_cycles * options_.cluster;
    const double saving = options_.resident > 0                          ? weights_.fetch_saving
                          : &pass != passes_.front() || !is_prefetched() ? 0
                          : pass.reads_stretch                           ? weights_.stretch_saving
                                                                         : weights_.prefetch_saving;
    return (weights_.load_cycles + pass.read.sectors * kSectorBytes / weights_.sm_bytes_per_cycle) / (1 + saving);
  }

  void add_sm(const TiledPass& pass, const TileWork& work) {
    const auto& [workload, tiling, columns, read, write, reads_stretch, tiles, filled, peak_bytes, runs] = pass;
    const bool starts_block = !is_clustered_ || &pass == passes_.front();
    const double issue = weights_.issue_weight * issue_cycles(work) +
                         (starts_block && options_.resident == 0 ? weights_.block_cycles : 0);
    const double wavefronts =
        by_ring(weights_.wavefront_weight, weights_.field_wavefront_weight) * work.wavefronts + port_wavefronts(pass);
    const double alone =
        std::max(weights_.serial_share * (issue + wavefronts),
                 by_ring(weights_.instruction_cycles, weights_.field_instruction_cycles) * work.code_size);
    const double waits = weights_.stage_cycles * work.stages + weights_.round_cycles * double(work.rounds) +
                         weights_.guard_cycles * work.guarded_stages + weights_.loop_cycles * work.loop_turns +
                         weights_.peak_cycles * work.peak_waits + weights_.permutation_cycles * work.permutations +
                         (is_joined_ ? weights_.join_cycles : 0);
    if (starts_block) demand_.tiles += tiles;
    if (starts_block && options_.resident > 0) demand_.fetched_registers = work.fetched_registers;
    demand_.stages += work.stages;
    demand_.table_footprint += work.table_footprint;
    demand_.code_size += work.code_size;
    demand_.data_registers = std::max(demand_.data_registers, work.data_registers);
    demand_.issue_cycles += tiles * issue;
    demand_.wavefront_cycles += tiles * wavefronts;
    const double latency =
        load_cycles(pass) + write.sectors * kSectorBytes / weights_.sm_bytes_per_cycle + alone + waits;
    demand_.latency_cycles += tiles * latency;
    demand_.path_cycles += latency;
  }

  // Integer products and integer sums each have a pipe of half the floats' width.
  double field_issue_cycles(const TileWork& work) const {
    const double lanes = graph_.ring.field->arithmetic == Arithmetic::fp64 ? card_.fp64_lanes_per_sm : kIntegerLanes;
    const double multiplying = work.arithmetic * kWarpThreads / lanes;
    const double adding =
        (weights_.addition_weight * work.integer_additions + weights_.field_index_weight * work.other_instructions) *
        kWarpThreads / kIntegerLanes;
    // With few blocks on an SM, these pipes sit idle more often.
    const double weight = graph_.ring.compute == Scalar::u256                 ? weights_.wide_field_weight
                          : graph_.ring.field->arithmetic == Arithmetic::fp64 ? weights_.float_field_weight
                                                                              : weights_.field_weight;
    return weight * (1 + weights_.idle_blocks / options_.blocks) *
           (std::max(multiplying, adding) + weights_.other_pipe_share * std::min(multiplying, adding));
  }

  double issue_cycles(const TileWork& work) const {
    if (graph_.ring.field) return field_issue_cycles(work);
    const double arithmetic = graph_.ring.compute == Scalar::f16 ? work.arithmetic * 0.75 : work.arithmetic;
    const double others = weights_.index_weight * work.other_instructions +
                          weights_.permutation_weight * work.permuted_accesses +
                          weights_.global_view_weight * work.global_view_steps;
    const double lanes =
        limb_of(graph_.ring.compute) == Scalar::f64 ? card_.fp64_lanes_per_sm : card_.fp32_lanes_per_sm;
    return std::max((arithmetic + others) / kSchedulersPerSm, arithmetic * kWarpThreads / lanes);
  }

  // Short pieces cost less when the neighbouring tiles run at the same time. Those in other groups do not.
  double dram_bytes(const Traffic& traffic, Dim nearest) const {
    const auto carries = [&](PassChoice pass) { return pass->workload->pass().carries(nearest); };
    const bool is_lonely = is_joined_ && std::all_of(passes_.begin(), passes_.end(), carries);
    const bool widens = is_joined_ && graph_.stages[0].is_complex &&
                        bytes_of(passes_[0]->workload->pass().source.scalar) < bytes_of(graph_.ring.compute);
    const double per_run = weights_.dram_run_bytes + (is_lonely ? weights_.lonely_run_bytes : 0) +
                           (widens ? weights_.widened_run_bytes : 0) +
                           (traffic.run_bytes < 2 * kSectorBytes ? weights_.short_run_bytes : 0);
    return traffic.bytes * (1 + per_run / traffic.run_bytes);
  }

  // Charges DRAM for an intermediate that outgrows L2, and returns the waves lost to consumers that wait.
  double add_hand_over() {
    PipelineShape shape{.passes = static_cast<int64_t>(passes_.size())};
    for (const Share& share : passes_[0]->tiling.shares) {
      const int64_t span = group_span(
          graph_, share.dim, passes_, [](PassChoice pass) -> auto& { return pass->tiling; });
      if (span > 0) shape.groups *= ceil_div(graph_.extent(share.dim), span);
    }
    const double hops = double(shape.passes) - 1;
    const double resident = double(card_.spec.sm_count) * options_.blocks;
    shape.tiles_per_step = static_cast<int64_t>(std::ceil(demand_.tiles / double(shape.groups)));
    shape.tickets_apart = static_cast<int64_t>(resident * options_.lag / 100);
    shape.group_bytes = static_cast<int64_t>(std::ceil(demand_.handed_over_bytes / hops / double(shape.groups)));
    if (passes_[0]->workload->pass().target.space == Space::fifo)
      shape.slot_bytes = shape.group_bytes * (shape.passes - 1);
    demand_.group_bytes = double(shape.group_bytes);
    if (2 * shape.group_bytes > card_.spec.l2_bytes) demand_.dram_bytes *= 2;
    const auto lag = double(pipeline_for(shape, card_.spec.l2_bytes).lag);
    const double alive = hops * (lag + 1) * double(shape.group_bytes) + demand_.table_bytes / double(shape.groups);
    const double excess = alive / (weights_.l2_usable * double(card_.spec.l2_bytes)) - 1;
    demand_.dram_bytes +=
        (2 * demand_.handed_over_bytes + demand_.table_bytes) * std::clamp(weights_.l2_spill * excess, 0.0, 1.1);
    const double shortfall = std::max(0.0, 1 - lag * double(shape.tiles_per_step) / resident);
    const double waves = demand_.tiles / resident;
    return hops + weights_.stall_weight * shortfall * shortfall * waves;
  }

  const Graph& graph_;
  std::span<const PassChoice> passes_;
  const LaunchOptions& options_;
  const TypicalCard& card_;
  const CostWeights& weights_;
  bool is_clustered_;
  bool is_joined_;
  Demand demand_;
};

}  // namespace

TiledPass::TiledPass(const Graph& graph, const PassWorkload& pass_workload, Tiling pass_tiling)
    : workload(&pass_workload),
      tiling(std::move(pass_tiling)),
      columns(tiling.columns()),
      read(workload->read(tiling)),
      write(workload->write(tiling)),
      reads_stretch(group_stretch(graph, workload->pass(), tiling) > 0) {
  for (const Share& share : tiling.shares) {
    tiles *= double(share.dim == tiling.dealt ? share.tiles : ceil_div(share.extent, share.columns));
    filled *= double(share.extent) / double(share.columns);
  }
  const EndSteps* const steps = measured_steps(graph, workload->pass());
  if (steps == nullptr) return;
  const std::optional<ScaleGroupNumbers> groups = scale_groups_in_tile(graph, workload->pass(), tiling);
  peak_bytes = groups ? groups->count * bytes_of(steps->real) : 0;
  runs = groups ? 1 : 2;
}

Machine machine_for(const DeviceSpec& spec) {
  Machine machine{typical_card(spec.architecture)};
  const DeviceSpec typical = std::exchange(machine.card.spec, spec);
  machine.card.spec.sm_count = typical.sm_count;
  machine.card.spec.l2_bytes = typical.l2_bytes;
  machine.is_calibrated = has_calibration(spec.architecture);
  return machine;
}

LaunchEstimate estimate_launch(const Graph& graph, std::span<const PassChoice> passes, const LaunchOptions& options,
                               const Machine& machine) {
  return LaunchModel(graph, passes, options, machine).estimate();
}

}  // namespace wingbeat::engine
