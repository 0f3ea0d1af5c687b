// The parts that `lower` is made of.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/passes/stage_layout.hpp"
#include "engine/schedule/ends.hpp"

namespace wingbeat::engine {

// One pass, from digits to addresses.
struct PassContext {
  const Graph& graph;
  const LaunchOutline& launch;
  const PassOutline& pass;
  const Tiling& tiling;
  const std::vector<GroupDigit>& group;
  PassOptions options;
  int threads = 0;  // In one team.
  int64_t shared_limit = 0;
  int teams = 1;
  const Tiling* next_tiling = nullptr;  // Of the launch's next pass.
};

struct LoweredPass {
  PassPlan plan;
  int64_t shared_bytes = 0;
};

// Adds the pass's tables to the schedule.
LoweredPass lower_pass(const PassContext& context, Schedule& schedule);

// One instance serves a whole pass, and adds the tables that it uses to the schedule.
class StepLowering {
 public:
  StepLowering(const Graph& graph, const PassOptions& options, Schedule& schedule)
      : graph_(graph), options_(options), schedule_(schedule) {}

  // `operand` is where a step finds its second operand: Rader's element 0, or a prepared filter.
  std::vector<Operation> lower(const StageLayout& layout, const std::vector<Step>& steps,
                               const std::optional<Access>& operand);

  TableUse use(const Table& table);

 private:
  Operation lower_step(const StageLayout& layout, const Step& step);
  Operation lower_twiddle(const StageLayout& layout, const Step& step);
  Operation lower_layers(const StageLayout& layout, const Step& step);
  Operation lower_cross(const StageLayout& layout, const Step& step);
  Operation lower_scalar_dft(const StageLayout& layout, const Step& twiddle);
  Operation lower_filter(const StageLayout& layout, const Step& step);
  void use_roots(Table table, Operation& operation);

  const Graph& graph_;
  PassOptions options_;
  Schedule& schedule_;
  std::map<int64_t, int> table_uses_;
};

// Adds an array's load or store steps to a plain access. If the tile keeps peaks, `shared_scalars` grows to hold them.
class EndLowering {
 public:
  EndLowering(const PassContext& context, StepLowering& steps, int64_t& shared_scalars)
      : context_(context), steps_(steps), shared_scalars_(shared_scalars) {}

  void attach(const StageLayout& layout, const Chain& chain, const Array& array, Access& access);

 private:
  Peaks place_peaks(const std::optional<ScaleGroupNumbers>& in_tile, Scalar real);

  const PassContext& context_;
  StepLowering& steps_;
  int64_t& shared_scalars_;
  std::optional<int64_t> peaks_byte_;
};

// The numbering and the bounds of the points that a stage runs the code at. Their offsets are those of a packed array.
Access points_between(const Between& between, const StageLayout& layout);

// Rewrites an access to the caller's array, so that it takes from the launch whatever sizes the graph leaves to that.
void take_launch_sizes(const Graph& graph, const StageLayout& layout, const Chain& chain, Side side, Access& access);

// Adds where the row starts, in elements times `weight`, unless the batch's distances are constants.
Index with_row_offset(const Graph& graph, const StageLayout& layout, Index index, Side side, int64_t weight);

void check_cluster(const Graph& graph, const LaunchOutline& launch, std::span<const PassOptions> passes,
                   const LaunchOptions& options, const DeviceSpec& spec);

// A pass's load from its own inbox, and its store to those of the next pass. Views' tables are left to the caller.
Access inbox_load(const PassContext& context, const StageLayout& layout, const Chain& chain, bool is_complex);
Access inbox_store(const PassContext& context, const StageLayout& layout, std::span<const Definition> definitions,
                   bool is_complex);

// All the hops use one inbox, from this byte of shared memory on. Returns the byte of the gates, which follow it.
int64_t place_inbox(const Graph& graph, const LaunchOutline& outline, std::span<const Tiling> tilings, int64_t byte,
                    LaunchPlan& launch);

// Has the launch's blocks loop, fetch their next tile, and keep small tables in shared memory.
void make_resident(const Graph& graph, const LaunchOutline& outline, const Schedule& schedule, const DeviceSpec& spec,
                   LaunchPlan& launch);

// Both take the smallest tables first, for as long as the mapping's blocks still fit an SM.
void hold_tables(const Schedule& schedule, const DeviceSpec& spec, LaunchPlan& launch);
void preload_tables(const Schedule& schedule, const DeviceSpec& spec, LaunchPlan& launch);

// Where a schedule applies the problem's scale, so that a representable result never overflows on the way.
void add_scaling(Schedule& schedule, Growth growth);

// Places a launch's barriers, waits and signals.
void synchronise(LaunchPlan& launch, bool is_in_place);

}  // namespace wingbeat::engine
