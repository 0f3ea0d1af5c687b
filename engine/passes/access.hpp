// A load or store in two forms. A chain is the array's strides pushed through a stage's definitions, in terms of its
// digits. An access is what a kernel does with that.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/graph/graph.hpp"

namespace wingbeat::engine {

// One view in a chain. It presents a line whose elements lie `stride` apart, and is indexed at `position`. If the next
// link is on the same axis, that link's own offset is added to the position.
struct Link {
  const View* view = nullptr;
  int64_t stride = 0;
  Sum position;
  bool is_across = false;     // The next link is on another axis, so its offset bypasses this view.
  bool is_outermost = false;  // It steps through memory, and not through another link.
};

// How far one step along a dimension moves in memory. Behind a view this is only the typical distance.
struct Reach {
  Dim dim = kNoDim;
  double distance = 0;
  int64_t stride = 0;  // Exact, or 0 behind a view.
  Dim root = kNoDim;   // The array's dimension that it is part of.

  // A digit along which the values only repeat is no use to a warp's lanes, so it counts as the farthest.
  static constexpr double kRepeating = 0x1p60;
  bool repeats() const { return distance == kRepeating; }
};

struct Chain {
  Sum offset;
  std::vector<Link> links;     // From memory towards the registers.
  int64_t pair_gap = 0;        // If not zero, each complex element is two reals this far apart, and needs no view.
  std::vector<Reach> reaches;  // Every dimension that the access involves, the array's own first.

  // An empty Reach for a dimension that the access does not involve.
  Reach reach(Dim dim) const;

  // Sorts by distance in memory, the smallest first. The batch goes last.
  std::vector<Dim> by_distance(std::vector<Dim> dims) const;
  // The same, but those along which the access does not move go last.
  std::vector<Dim> moving_first(std::vector<Dim> dims) const;
};

// The chain points into `definitions`.
Chain resolve(const Sum& strides, std::span<const Definition> definitions);

// The digits by their distance in a prepared filter, nearest first, and last those along which it does not change.
std::vector<Dim> filter_order(const Graph& graph, const Transfer& filter, std::vector<Dim> digits);

// A load or store as a kernel does it: each address is a sum of digits of the thread's item, the register and the tile.
// Each struct mirrors a template in codelets/.
enum class Source { item, reg, tile, group, slot };

// source / divisor % extent * weight. An extent of 0 takes no remainder.
struct IndexDigit {
  Source source = Source::item;
  int64_t divisor = 1;
  int64_t extent = 0;
  int64_t weight = 0;
};

// A part of an index that depends on the launch's sizes. Except for pitches, its digits give a row of the batch.
struct LaunchTerm {
  enum class Kind {
    row_offset,  // Where that row starts, along this many axes.
    piece,       // Which strip or segment it is.
    whole,       // Which of the caller's rows it is a piece of.
    pitches,
  };

  Kind kind = Kind::row_offset;
  std::vector<IndexDigit> digits;
  int64_t weight = 1;
  Side side = Side::input;
  int axes = 0;
};

struct Index {
  std::vector<IndexDigit> digits;
  bool is_wide = false;  // It needs 64 bits.
  std::vector<LaunchTerm> terms;
};

struct Bound {
  // Limits that are launch arguments: the batch's rows, and the columns of all the strips.
  static constexpr int64_t kBatch = 0;
  static constexpr int64_t kStrips = -1;

  Index column;
  int64_t limit = kBatch;
  int64_t columns = 1;  // In a tile, or 0 if that spans several strips.
};

struct TableUse {
  int64_t byte = 0;
  int alias = 0;  // Earlier uses in this pass. Each gets its own pointer: codelets/arguments.hpp says why.
  int64_t columns = 0;
  std::optional<int64_t> held_byte;  // Of its copy in shared memory.
};

struct ViewLink {
  View::Kind kind = View::Kind::zero_extended;
  std::vector<int64_t> arguments;
  int64_t stride = 0;
  Index position;
  std::optional<TableUse> table;
  int vector = 1;  // `vector` is for a dense product, and `operand` for a tensor product.
  Scalar operand = Scalar::f16;
  bool is_across = false;             // As in Link.
  std::optional<LaunchTerm> segment;  // For a window whose segments count as rows, which one `position` lies in.
};

enum class Buffer { source, target, fifo, filter, shared, inbox, warp };
inline bool is_global(Buffer buffer) { return buffer < Buffer::shared; }

enum class Caching { normal, streamed, l2, whole_lines };
inline constexpr int kUnscaled = -1;

// Which block of a cluster a store goes to. A link's stride and a gap count dealt columns in their upper 32 bits.
struct Dealing {
  Index column;
  int64_t columns = 1;        // In each block, or 1 where `column` has been divided by them already.
  int64_t block_scalars = 0;  // What one block's columns add to an offset.
  int64_t gate_byte = 0;
};

// Which of a side's several fields an access goes to.
struct FieldChoice {
  Side side = Side::input;
  Index number;
};

struct End;

struct Access {
  Buffer buffer = Buffer::shared;
  Scalar scalar = Scalar::f32;
  Caching caching = Caching::normal;
  int64_t start = 0;
  int alignment = 1;  // The alignment in bytes that the kernel must check a caller's pointer for.
  int parts = 2;
  int width = 1;
  int64_t gap = 0;
  int factor = kUnscaled;
  Index offset;
  std::vector<ViewLink> links;  // From memory towards the registers.
  std::vector<Bound> bounds;
  std::optional<Side> pitched_side;  // If set, the gap and the links' strides count that side's pitches.
  int swizzled_bytes = 0;            // If not zero, the size of the pieces that a swizzle moves.
  Index row;                         // For a prepared filter: the row of the flattened batch, which picks the filter.
  int64_t row_scalars = 0;
  std::optional<FieldChoice> field;
  std::optional<Dealing> dealing;
  std::shared_ptr<const End> end;
  std::vector<Bound> live;  // When instrumented, the bounds that keep a tile's overhang out of the counts.

  int bytes() const { return (gap != 0 ? 1 : parts * width) * bytes_of(scalar); }
  bool has_product() const { return !links.empty() && is_product(links.back().kind); }
};

struct Layout {
  int64_t items = 1;
  int vector = 1;
  int radix = 1;
};

}  // namespace wingbeat::engine
