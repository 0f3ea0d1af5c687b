// All that a kernel does: every index, table, barrier and wait. Whoever prints or runs it decides nothing. Each struct
// here mirrors a template in codelets/.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/common/device_spec.hpp"
#include "engine/passes/access.hpp"
#include "engine/passes/outline.hpp"

namespace wingbeat::engine {

struct Operation {
  enum class Kind {
    twiddle,
    dft,
    untangle,
    separate,
    filter,
    rescale,
    pairs,
    base,
    reverse_bits,
    cross,
    scalar_dft,
    tensor_dft,
    cufftdx,
    spectrum,
    between,
    divide,
    layers
  };

  Kind kind = Kind::dft;
  int sign = -1;
  Index index;
  TableUse table;
  std::optional<TableUse> high_table;  // With this, `table` covers only the exponent's low part.
  Twiddles twiddles = Twiddles::powers;
  bool is_scaled = false;  // The table (the high one, if split) carries the scale, so register 0 has a row too.
  int factor = kUnscaled;
  std::optional<Access> operand;  // Rader's element 0, a prepared filter, or the points that code is run at.
  int first_bit = 0;
  int root_shift = 0;  // If not zero, a Goldilocks unit's root is 2 to this power.
  PairRule rule = PairRule::sum_and_difference;
  size_t axis = 0;  // For a base: its axis, and its rows with a bit for each negative entry.
  std::vector<uint64_t> base_rows;
  Index position;  // For a cross twiddle, as in Step.
  std::array<int, 2> reversed_bits{};
  int64_t done = 1;  // For a scalar unit, the points that its line's earlier units have transformed.
};

// What stands in for a load from Buffer::warp.
struct Shuffle {
  struct Trade {
    int lane_bit = 0;
    int register_bit = 0;
  };

  std::vector<Trade> trades;
  Index renaming;  // For each register, which of the previous stage's holds its value after the trades.
};

// Carries element 0 of each line past Rader's convolution.
struct Move {
  Layout layout;
  Access from;
  Access to;
};

// How far a prime field's values are reduced between two stages.
enum class Form { callers, small, any };

// What a stage's registers hold when it starts to compute: the field's own values, or the caller's words.
enum class Intake { values, unsigned_words, signed_words };

// What threads, blocks and teams say to one another. codelets/boundary.hpp, cluster.hpp and design_points/teams.hpp
// define them.
enum class Sync {
  barrier,
  claim_slot,  // Waits until the FIFO's slot has been read for the last time.
  report,      // Tells the next pass that this tile is stored, or the first that its slot is free.
  gather,      // A barrier within a team.
  receive,     // These four pass a buffer between two teams.
  release,
  reserve,
  send,
  open_gates,  // These four pass tiles through a cluster.
  claim_inboxes,
  await_inbox,
  free_inbox,
  preload,  // These two start and end the copies that bring tables into L1.
  await_copies,
};
using Syncs = std::vector<Sync>;

// What a block brings into L2: a later block's tile, by the same load, or its part of all that a later group loads.
enum class Prefetch { none, tile, stretch };

// The prepared filter of a block's one row, which it brings into L2 if there are more filters than L2 keeps.
struct FilterPrefetch {
  Access filter;
  int64_t most_kept = 0;
};

// A stage runs in the order of these members.
struct StagePlan {
  Layout layout;
  bool is_complex = true;
  // Threads with no item skip the stage in one go. A test at each step would keep the steps from sharing their indices.
  bool skips_idle_threads = false;
  Syncs before_load;
  Access load;
  Shuffle shuffle;  // In place of a load from Buffer::warp.
  Prefetch prefetch = Prefetch::none;
  std::optional<FilterPrefetch> filter_prefetch;
  std::optional<Move> set_aside;
  Syncs after_load;
  std::vector<Operation> operations;
  Syncs before_store;
  bool measures = false;  // Updates the peak of each scale group that it would store to.
  Syncs after_measuring;
  bool stores = true;
  Access store;
  std::optional<Move> put_back;
  Syncs after_store;
  bool fetches_next = false;  // The launch's first load, for this block's next tile.

  int team = 0;
  int row_threads = 0;  // For cuFFTDx, the threads that share a line.
  // In a prime field.
  Index row;  // In the flattened batch, which picks the modulus.
  Intake intake = Intake::values;
  // If so, `intake` describes the words in memory, and the registers hold field values.
  bool reduces_as_it_loads = false;
  Form entry = Form::any;
  Form exit = Form::any;
};

// What a pass receives: `extent` columns of so many bytes, dealt to a cluster's blocks `columns` at a time.
struct Inbox {
  int64_t extent = 0;
  int64_t columns = 0;
  int64_t column_bytes = 0;
};

struct PassPlan {
  Inbox inbox;
  bool clears_peaks = false;  // Zeroes the peaks of the tile's scale groups.
  Syncs opening;
  std::vector<StagePlan> stages;
  Syncs closing;
  int64_t columns = 1;
  int64_t tiles = 1;  // In one group.
};

// A launch argument that scales. Narrow types shrink by exact powers of two as their values grow, and the last factor
// makes up the rest of the problem's scale.
struct Factor {
  int growth_bits = 0;  // How much the values will have grown before the next factor.
  bool is_last = false;
  bool is_between = false;  // It is the graph's `Between::scale`, and no part of the problem's.
};

// A range of the tables that blocks copy to `held_byte` of shared memory: all of it if it is held, and one word of each
// sector if it is preloaded.
struct HeldTable {
  int64_t byte = 0;
  int64_t bytes = 0;
  int64_t held_byte = 0;
};

struct LaunchPlan {
  std::vector<PassPlan> passes;
  LaunchOptions options;
  int least_blocks = 1;  // The compiler must leave registers for this many blocks on an SM.
  int shared_bytes = 0;
  int exchange_bytes = 0;  // The first of those, which the passes use in turn.
  int ticket_byte = 0;     // In shared memory. A cluster keeps its gates there instead, and a stage pipeline its flags.
  int row_threads = 0;     // If not zero, the block is two-dimensional, with rows of this many threads.
  Space source = Space::input;
  Space target = Space::output;
  int64_t groups_per_batch_step = 1;
  int64_t strip_run = 0;    // If not zero, a matrix's strips take turns, each with this many of its groups.
  int64_t batch_step = 1;   // Rows of the batch in one group.
  int64_t group_bytes = 0;  // What one group keeps in L2 between two passes.
  int64_t slot_bytes = 0;   // 0 without a FIFO.
  std::vector<Factor> factors;
  int waves = 0;  // If not zero, blocks loop, and the grid is this many times what the GPU holds.
  std::vector<HeldTable> held;
  std::vector<HeldTable> preloaded;
  int64_t stretch_bytes = 0;   // A block's part of a stretch that is prefetched.
  std::optional<Bound> width;  // If set, a tile that starts past the last column does nothing.
  // The same launch with vectors along a matrix's rows, which the kernel runs instead if the width allows them.
  std::shared_ptr<const LaunchPlan> with_vectors;

  int team_threads() const { return options.threads / options.teams; }
  // Each stage's.
  std::vector<int> vectors() const {
    std::vector<int> all;
    for (const PassPlan& pass : passes) {
      for (const StagePlan& stage : pass.stages) all.push_back(stage.layout.vector);
    }
    return all;
  }
  int longest_vector() const { return std::ranges::max(vectors()); }
  const LaunchPlan& form_for(int allowed_vector) const {
    return with_vectors && allowed_vector % with_vectors->longest_vector() == 0 ? *with_vectors : *this;
  }
  bool only_measures() const { return !passes.back().stages.back().stores; }
  bool is_clustered() const { return options.cluster > 1; }
  bool is_joined() const { return passes.size() > 1 && !is_clustered(); }
};

// Calls `visit(access)` for each load and store of the values being transformed.
template <class Visit>
void for_each_access(PassPlan& pass, Visit visit) {
  for (StagePlan& stage : pass.stages) {
    visit(stage.load);
    visit(stage.store);
    if (stage.set_aside) visit(stage.set_aside->from);
    if (stage.put_back) visit(stage.put_back->to);
  }
}

template <class Visit>
void for_each_access(LaunchPlan& launch, Visit visit) {
  for (PassPlan& pass : launch.passes) for_each_access(pass, visit);
}

struct PlacedTable {
  Table table;
  int64_t byte = 0;

  bool operator==(const PlacedTable&) const = default;
};

struct Schedule {
  Ring ring;
  Multiply multiply = Multiply::four;
  Quad gain = 1;
  int headroom_bits = 0;
  bool takes_sizes = false;   // As launch arguments.
  bool takes_fields = false;  // Whether a side has several.
  std::optional<Between> between;
  std::vector<LaunchPlan> launches;
  std::vector<PlacedTable> tables;
  int64_t table_bytes = 0;                 // Each modulus has its own copy of the tables, and this counts them all.
  std::array<int64_t, 2> scratch_bytes{};  // For each row of the batch.
};

// The one validator: it rejects a mapping that does not fit the graph or the device, naming the constraint. The graph
// is that of the mapping's formula.
Schedule lower(const Graph& graph, const Mapping& mapping, const DeviceSpec& spec);

// What the batch count, the scale and the card in hand decide: grids, launch arguments and the workspace's layout.
struct Pipeline {
  int64_t lag = 0;
  int64_t slots = 0;
};

struct PipelineShape {
  int64_t passes = 1;
  int64_t groups = 1;
  int64_t tiles_per_step = 1;
  int64_t tickets_apart = 0;  // Wanted between a group's last producer and its first consumer.
  int64_t group_bytes = 0;
  int64_t slot_bytes = 0;
};

// Far enough apart that a consumer rarely waits, and near enough that the intermediate stays in L2.
Pipeline pipeline_for(const PipelineShape& shape, int64_t l2_bytes);

struct Grid {
  int64_t blocks = 0;
  int64_t groups = 0;
  int64_t ahead = 0;
  int64_t first_blocks = 0;  // Those that start at once.
  Pipeline pipeline;
  int64_t counters_byte = 0;
  std::vector<double> factors;
};

// A plan rounds the caller's workspace pointer up to this, and asks for that many bytes more.
inline constexpr int64_t kWorkspaceAlignment = 128;

// The workspace is the counters, then the FIFO, then the scratch buffers.
struct Grids {
  int64_t batch = 0;
  std::vector<Grid> launches;
  int64_t counter_bytes = 0;
  int64_t fifo_byte = 0;
  std::array<int64_t, 2> scratch_byte{};
  int64_t workspace_bytes = 0;
};

// `batch` is the extent that is a launch argument, and 0 if there is nothing to do. `scale` multiplies the result.
Grids make_grids(const Schedule& schedule, int64_t batch, Quad scale, const DeviceSpec& spec);

}  // namespace wingbeat::engine
