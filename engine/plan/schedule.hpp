// Everything that follows from a problem and a mapping. The emitter prints it and decides nothing; each struct here
// mirrors a template in codelets/.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/common/device_spec.hpp"
#include "engine/plan/outline.hpp"

namespace wingbeat::engine {

enum class Source { item, reg, tile, group, slot };

// source / divisor % extent * weight. An extent of 0 takes no remainder.
struct IndexDigit {
  Source source = Source::item;
  int64_t divisor = 1;
  int64_t extent = 0;
  int64_t weight = 0;
};

struct Index {
  std::vector<IndexDigit> digits;
  bool is_wide = false;  // It needs 64 bits.
};

struct Bound {
  Index column;
  int64_t limit = 0;  // 0 stands for the batch count.
  int64_t columns = 1;
};

struct TableUse {
  int64_t byte = 0;
  int alias = 0;  // How often the pass has used the table before.
  int64_t columns = 0;
};

struct ViewLink {
  View::Kind kind = View::Kind::zero_extended;
  std::vector<int64_t> arguments;
  int64_t stride = 0;
  Index position;
  std::optional<TableUse> table;
  int vector = 1;  // These two are for a product.
  Scalar operand = Scalar::f16;
  bool is_across = false;  // The links after it are on another axis.
};

enum class Buffer { source, target, ring, filter, shared, warp };
enum class Caching { normal, streamed, l2 };
inline constexpr int kUnscaled = -1;

struct End;

struct Access {
  Buffer buffer = Buffer::shared;
  Scalar scalar = Scalar::f32;
  Caching caching = Caching::normal;
  int64_t start = 0;
  int alignment = 1;  // Bytes that must be checked at run time.
  int parts = 2;
  int width = 1;
  int64_t gap = 0;
  int factor = kUnscaled;
  Index offset;
  std::vector<ViewLink> links;  // From memory towards the registers.
  std::vector<Bound> bounds;
  int swizzled_bytes = 0;  // If not zero, the size of the pieces that a swizzle moves.
  Index row;  // For a prepared filter, the row in the flattened batch, and the scalars from one filter to the next.
  int64_t row_scalars = 0;
  std::shared_ptr<const End> end;
  std::vector<Bound> live;  // When instrumented, the bounds beyond which a tile overhangs the data.

  int bytes() const { return (gap != 0 ? 1 : parts * width) * bytes_of(scalar); }
  bool has_product() const { return !links.empty() && is_product(links.back().kind); }
};

struct Layout {
  int64_t items = 1;
  int vector = 1;
  int radix = 1;
};

struct Operation {
  enum class Kind {
    twiddle,
    dft,
    untangle,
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
    divide
  };

  Kind kind = Kind::dft;
  int sign = -1;
  Index index;
  TableUse table;
  std::optional<TableUse> high_table;  // With this, `table` covers only the exponent's low part.
  Twiddles twiddles = Twiddles::powers;
  bool is_scaled = false;  // The table, or the high one, opens with a row for value 0.
  int factor = kUnscaled;
  std::optional<Access> origin;  // Rader's element 0, or a convolution's prepared filter.
  int first_bit = 0;
  int root_shift = 0;  // If not zero, a Goldilocks unit's root is 2 to this power.
  size_t axis = 0;
  Index position;  // These two are a cross twiddle's, as in its step.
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
  Index origin;  // The last stage's register that each one then comes from.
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

struct StagePlan {
  Layout layout;
  bool is_complex = true;
  Access load;
  std::optional<Move> after_load;
  std::vector<Operation> operations;
  Access store;
  std::optional<Move> after_store;
  Shuffle shuffle;
  int team = 0;
  int row_threads = 0;  // For cuFFTDx, the threads that share a line.
  // In a prime field.
  Index row;  // In the flattened batch, which picks the modulus.
  Intake intake = Intake::values;
  bool reduces_as_it_loads = false;  // Then the intake describes what it loads, and it computes on values.
  Form entry = Form::any;
  Form exit = Form::any;
};

struct PassPlan {
  std::vector<StagePlan> stages;
  int64_t columns = 1;
  int64_t tiles = 1;  // In one group.
};

// A launch argument that scales. Narrow types shrink by exact powers of two as their values grow, and the last factor
// makes up the rest of the problem's scale.
struct Factor {
  int growth_bits = 0;  // How much the values will have grown before the next factor.
  bool is_last = false;
};

struct LaunchPlan {
  std::vector<PassPlan> passes;
  LaunchOptions options;
  int shared_bytes = 0;
  int ticket_byte = 0;  // In shared memory. A pipeline keeps its flags there.
  int row_threads = 0;  // If not zero, the block is two-dimensional, with rows of this many threads.
  Space source = Space::input;
  Space target = Space::output;
  int64_t groups_per_batch_step = 1;
  int64_t batch_step = 1;   // Rows of the batch in one group.
  int64_t group_bytes = 0;  // What one group keeps in L2 between two passes.
  int64_t slot_bytes = 0;   // 0 without a ring.
  std::vector<Factor> factors;

  int team_threads() const { return options.threads / options.teams; }
  bool is_joined() const { return passes.size() > 1; }
};

struct PlacedTable {
  Table table;
  int64_t byte = 0;
};

struct Schedule {
  Scalar compute = Scalar::f32;
  std::optional<Field> field;
  Multiply multiply = Multiply::four;
  double gain = 1;
  int headroom_bits = 0;
  std::vector<LaunchPlan> launches;
  std::vector<PlacedTable> tables;
  int64_t table_bytes = 0;
  std::array<int64_t, 2> scratch_bytes{};  // For each row of the batch.
  Problem problem;                         // In planning form.

  // Each modulus has its own copy of the tables, and `table_bytes` counts them all.
  size_t table_copies() const { return field ? problem.ntt.moduli.size() : 1; }
};

// The problem as the planner takes it: normalised, with only a slowest-varying batch axis left as a launch argument.
Problem planning_form(const Problem& problem);

// The one validator: it rejects a mapping that does not fit the problem or the device, naming the constraint.
// The problem is in planning form.
Schedule lower(const Problem& problem, const Mapping& mapping, const DeviceSpec& spec);

}  // namespace wingbeat::engine
