#include "engine/emit/types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/emit/ends.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

template <class Enum, size_t kCount>
std::string_view named(Enum value, const std::array<std::string_view, kCount>& names) {
  return names.at(static_cast<size_t>(value));
}

constexpr std::array<std::string_view, 15> kScalars{
    "Half",  "BFloat",      "float",         "double", "unsigned", "unsigned long long", "U256",      "F32x2",
    "F64x2", "signed char", "unsigned char", "short",  "int",      "Float8E4M3",         "Float8E5M2"};
constexpr std::array<std::string_view, 5> kSources{"Item", "Register", "Tile", "Group", "Slot"};
constexpr std::array<std::string_view, 3> kBuffers{"source", "target", "fifo"};
constexpr std::array<std::string_view, 4> kCachings{"normal", "streamed", "l2", "whole_lines"};
constexpr std::array<std::string_view, 28> kViews{
    "ZeroExtended", "Centered",   "Permuted",      "Weighted",      "RealPart",      "Pairs",    "Mirrored",
    "Hermitian",    "Reversed",   "EvensThenOdds", "EvenExtension", "OddExtension",  "SinePart", "Alternating",
    "WeightedEnds", "FoldedBins", "OppositePairs", "DenseProduct",  "TensorProduct", "Spread",   "Window",
    "Halves",       "OneSided",   "SkewTurned",    "Band",          "Conjugated",    "Turned",   "Overlapped"};

std::string space_type(const Access& access) {
  const std::string_view scalar = scalar_type(access.scalar);
  if (access.swizzled_bytes > 0)
    return fmt::format("Swizzled<{}, {}, {}>", scalar, access.start, ceil_log2(access.swizzled_bytes));
  if (access.buffer == Buffer::filter) {
    return fmt::format("Prepared<{}, {}, {}, {}>", scalar, access.alignment, index_type(access.row),
                       access.row_scalars);
  }
  if (access.buffer == Buffer::shared && access.scalar == Scalar::f64x2)
    return fmt::format("Planar<{}, {}, kPlane>", scalar, access.start);
  if (const std::optional<Dealing>& dealing = access.dealing) {
    return fmt::format("Inboxes<{}, {}, {}, {}, {}, {}>", scalar, access.start, index_type(dealing->column),
                       dealing->columns, dealing->block_scalars, dealing->gate_byte);
  }
  if (access.buffer == Buffer::shared || access.buffer == Buffer::inbox)
    return fmt::format("Shared<{}, {}>", scalar, access.start);
  return fmt::format("Global<{}, Buffer::{}, Caching::{}, {}, {}>", scalar, named(access.buffer, kBuffers),
                     named(access.caching, kCachings), access.alignment, access.start);
}

std::string term_type(const LaunchTerm& term) {
  const std::string digits = index_type({term.digits});
  const auto side = static_cast<int>(term.side);
  if (term.kind == LaunchTerm::Kind::pitches) return fmt::format("TimesPitch<{}, {}>", side, digits);
  if (term.kind == LaunchTerm::Kind::row_offset)
    return fmt::format("RowOffset<{}, {}, {}, {}>", side, term.axes, term.weight, digits);
  return fmt::format("RowPart<{}, {}, {}>", term.kind == LaunchTerm::Kind::piece, term.weight, digits);
}

std::string access_in(std::string space, const Access& access) {
  if (const std::optional<FieldChoice>& field = access.field)
    space = fmt::format("OfField<{}, {}, {}>", static_cast<int>(field->side), index_type(field->number), space);
  if (access.pitched_side) space = fmt::format("Pitched<{}, {}>", static_cast<int>(*access.pitched_side), space);
  std::string type = fmt::format("Elements<{},\n      {}, {}, {}, {}, {}>", space, index_type(access.offset),
                                 access.parts, access.width, access.gap, factor_text(access.factor));
  if (access.end) type = end_type(access, space);
  for (const ViewLink& link : access.links) {
    if (is_product(link.kind)) {
      const std::string form = link.kind == View::Kind::tensor_product ? std::string(scalar_type(link.operand))
                                                                       : fmt::format("{}", link.vector);
      return fmt::format("{}<{}, {}, {}, {}, {},\n      {}>", named(link.kind, kViews), fmt::join(link.arguments, ", "),
                         table_type(*link.table), form, index_type(link.position), link.stride, type);
    }
    std::string view(named(link.kind, kViews));
    if (link.table) {
      view += fmt::format("<{}>", table_type(*link.table));
    } else if (!link.arguments.empty()) {
      const bool takes_sizes = std::ranges::min(link.arguments) < 0;
      view = fmt::format("{}<{}, {}>", takes_sizes ? "Sized" : "With", view, fmt::join(link.arguments, ", "));
    }
    if (link.segment) view = fmt::format("AtSegment<{}, {}>", view, index_type({.terms = {*link.segment}}));
    type = fmt::format("{}<{}, {}, {},\n      {}>", link.is_across ? "Across" : "Via", view, index_type(link.position),
                       link.stride, type);
  }
  return type;
}

}  // namespace

std::string with_bounds(std::string arguments, const Access& access) {
  for (const Bound& bound : access.bounds) arguments += ",\n      " + bound_type(bound);
  return arguments;
}

std::string_view scalar_type(Scalar scalar) { return named(scalar, kScalars); }

std::string index_type(const Index& index) {
  std::string type = index.is_wide ? "Index<long long" : "Index<int";
  for (const IndexDigit& digit : index.digits) {
    type += fmt::format(", {}<{}, {}, {}>", named(digit.source, kSources), digit.divisor, digit.extent, digit.weight);
  }
  for (const LaunchTerm& term : index.terms) type += ", " + term_type(term);
  return type + ">";
}

std::string factor_text(int factor) { return factor == kUnscaled ? "kUnscaled" : fmt::format("{}", factor); }

std::string bound_type(const Bound& bound) {
  if (bound.limit == Bound::kStrips) return fmt::format("InStrips<{}, {}>", index_type(bound.column), bound.columns);
  return bound.limit == Bound::kBatch ? fmt::format("InBatch<{}, {}>", index_type(bound.column), bound.columns)
                                      : fmt::format("Below<{}, {}>", index_type(bound.column), bound.limit);
}

std::string table_type(const TableUse& table) {
  return table.held_byte ? fmt::format("HeldTable<{}>", *table.held_byte)
                         : fmt::format("Table<{}, {}>", table.byte, table.alias);
}

std::string layout_type(const Layout& layout, int threads) {
  return fmt::format("Layout<{}, {}, {}, {}>", threads, layout.items, layout.vector, layout.radix);
}

std::string access_type(const Access& access) { return access_in(space_type(access), access); }

std::string transfer_arguments(const Access& access) { return with_bounds(access_type(access), access); }

// The first fetch comes before the tables are held.
std::string fetching_arguments(Access load) {
  for (ViewLink& link : load.links) {
    if (link.table) link.table->held_byte.reset();
  }
  return with_bounds(access_in(fmt::format("Fetching<{}>", space_type(load)), load), load);
}

std::string fetched_arguments(const Access& load) {
  return with_bounds(access_in(fmt::format("Fetched<{}>", scalar_type(load.scalar)), load), load);
}

std::string prefetch_arguments(const Access& access) {
  return with_bounds(
      access_in(fmt::format("Prefetched<{}>", scalar_type(access.scalar)), used_to(End::Use::prefetch, access)),
      access);
}

std::string filter_prefetch_arguments(const FilterPrefetch& prefetch) {
  const auto& [filter, most_kept] = prefetch;
  return fmt::format("{}, {}, {}", space_type(filter), filter.row_scalars * bytes_of(filter.scalar), most_kept);
}

std::string stretch_arguments(const Access& load, int64_t bytes) {
  Index start = load.offset;
  std::erase_if(start.digits, [](const IndexDigit& digit) { return digit.source != Source::group; });
  return fmt::format("{}, {}, {}", space_type(load), index_type(start), bytes);
}

}  // namespace wingbeat::engine
