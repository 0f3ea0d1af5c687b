#include "engine/runtime/starter/writer.hpp"

#include <algorithm>
#include <array>

#include "engine/schedule/ends.hpp"

namespace wingbeat::engine {
namespace {

namespace starter = wb::starter;

// These enumerations are converted by their numbers.
static_assert(Buffer::shared == static_cast<Buffer>(starter::Place::shared));
static_assert(Scalar::u64 == static_cast<Scalar>(starter::Stored::u64));

using From = starter::Digit::Source;

starter::Digit digit_of(From source, int64_t divisor, int64_t extent, int64_t weight) {
  return {UINT64_MAX / divisor, extent == 0 ? 0 : UINT64_MAX / extent, weight, static_cast<unsigned>(extent), source};
}

starter::Digit digit_of(const IndexDigit& digit) {
  const From source = digit.source == Source::item    ? From::item
                      : digit.source == Source::tile  ? From::tile
                      : digit.source == Source::group ? From::group
                                                      : From::slot;
  return digit_of(source, digit.divisor, digit.extent, digit.weight);
}

// The digits that give the row's number, and then those of that number which the term takes.
std::vector<starter::Digit> digits_of_row(const LaunchTerm& term, const wb::LaunchSizes& sizes) {
  std::vector<starter::Digit> digits = collect(term.digits, [](const IndexDigit& digit) { return digit_of(digit); });
  const size_t first = digits.size();
  if (term.kind == LaunchTerm::Kind::piece) digits.push_back(digit_of(From::row, 1, sizes.extents[0], term.weight));
  if (term.kind == LaunchTerm::Kind::whole) digits.push_back(digit_of(From::row, sizes.extents[0], 0, term.weight));
  int64_t divisor = 1;
  for (int axis = 0; axis < term.axes; divisor *= sizes.extents[axis++]) {
    const int64_t distance = sizes.distances[static_cast<size_t>(term.side)][axis];
    digits.push_back(digit_of(From::row, divisor, sizes.extents[axis], distance * term.weight));
  }
  digits.at(first).source = From::new_row;
  return digits;
}

bool only_moves(View::Kind kind) {
  using enum wb::ViewKind;
  constexpr std::array kMovers{zero_extended,  centered, permuted, reversed, evens_then_odds,
                               even_extension, spread,   window,   turned,   band};
  return std::ranges::count(kMovers, kind) > 0;
}

// From the first scalar of a register's value to its second, or 0 if memory holds only one.
int64_t second_part_of(const Access& access) {
  if (!access.end) return access.parts == 1 ? 0 : access.gap != 0 ? access.gap : 1;
  if (access.end->paired * access.end->stored_parts == 1) return 0;
  return access.gap != 0 ? access.end->address.per_part : 1;
}

}  // namespace

starter::Sum ProgramWriter::sum(const Index& index, const Layout& layout, int width, int spacing) {
  std::vector<starter::Digit> digits;
  std::vector<long long> registers(static_cast<size_t>(layout.vector) * layout.radix);
  for (int reg = 0; reg < std::ssize(registers); ++reg) registers[reg] = int64_t{reg % width} * spacing;
  std::vector<IndexDigit> plain = index.digits;
  for (const LaunchTerm& term : index.terms) {
    if (term.kind != LaunchTerm::Kind::pitches) {
      digits = digits_of_row(term, sizes_);
      continue;
    }
    for (const IndexDigit& digit : term.digits) plain.emplace_back(digit).weight *= pitch(term.side);
  }
  for (const IndexDigit& digit : plain) {
    if (digit.source != Source::reg) digits.push_back(digit_of(digit));
    for (int reg = 0; digit.source == Source::reg && reg < std::ssize(registers); ++reg) {
      const int64_t above = (reg - reg % width) / digit.divisor;
      registers[reg] += (digit.extent == 0 ? above : above % digit.extent) * digit.weight;
    }
  }
  if (std::ranges::count(registers, 0) == std::ssize(registers)) registers.clear();
  return {list(digits), list(registers)};
}

starter::Access ProgramWriter::access(const Access& given, const Layout& layout) {
  std::vector<starter::Link> links;
  links.reserve(given.links.size());
  for (const ViewLink& view : given.links) {
    Index position = view.position;
    if (view.segment) position.terms.emplace_back(*view.segment).weight = view.arguments[0];
    starter::Link& link = links.emplace_back(starter::Link{.kind = view.kind,
                                                           .is_across = view.is_across,
                                                           .only_moves = only_moves(view.kind),
                                                           .stride = view.stride,
                                                           .table_byte = view.table ? view.table->byte : 0,
                                                           .position = sum(position, layout)});
    std::ranges::transform(view.arguments, link.sizes,
                           [&](int64_t size) { return size < 0 ? sizes_.lengths[~size] : static_cast<int>(size); });
  }
  std::ranges::reverse(links);
  std::vector<starter::Bound> bounds;
  bounds.reserve(given.bounds.size());
  for (const Bound& bound : given.bounds)
    bounds.push_back({sum(bound.column, layout), bound.limit == Bound::kStrips ? sizes_.columns : bound.limit});
  std::vector<starter::LinePart> line_parts;
  if (given.end) {
    for (const OnLine& part : given.end->address.lines) line_parts.push_back({part.first_bit, part.bits, part.weight});
  }
  int64_t second_part = second_part_of(given);
  if (given.pitched_side) {
    line_parts.push_back({0, 0, pitch(*given.pitched_side)});
    if (given.gap != 0) second_part *= pitch(*given.pitched_side);
  }
  Index offset = given.end ? given.end->address.digits : given.offset;
  starter::Dealing dealing{};
  if (const std::optional<Dealing>& dealt = given.dealing) {
    for (const IndexDigit& digit : dealt->column.digits) offset.digits.emplace_back(digit).weight <<= 32;
    dealing = {unsigned(dealt->columns), int(dealt->block_scalars), int(dealt->gate_byte)};
  }
  return {.place = static_cast<starter::Place>(is_global(given.buffer) ? given.buffer : Buffer::shared),
          .stored = static_cast<starter::Stored>(given.scalar),
          .skips_l1 = given.caching == Caching::l2,
          .factor = given.factor,
          .second_part = second_part,
          .start = given.start,
          .offset = sum(offset, layout, given.width, second_part == 0 ? 1 : 2),
          .line_parts = list(line_parts),
          .links = list(links),
          .bounds = list(bounds),
          .row = sum(given.row, layout),
          .row_scalars = given.row_scalars,
          .dealing = dealing};
}

}  // namespace wingbeat::engine
