#include "engine/runtime/starter/writer.hpp"

#include <algorithm>

#include "engine/schedule/ends.hpp"

namespace wingbeat::engine {
namespace {

namespace starter = wb::starter;

// These enumerations are converted by their numbers.
static_assert(Buffer::shared == static_cast<Buffer>(starter::Place::shared));
static_assert(Scalar::u64 == static_cast<Scalar>(starter::Stored::u64));

starter::Digit digit_of(const IndexDigit& digit) {
  using From = starter::Digit::Source;
  const From source = digit.source == Source::item    ? From::item
                      : digit.source == Source::tile  ? From::tile
                      : digit.source == Source::group ? From::group
                                                      : From::slot;
  return {UINT64_MAX / digit.divisor, digit.extent == 0 ? 0 : UINT64_MAX / digit.extent, digit.weight,
          static_cast<unsigned>(digit.extent), source};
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
  for (const IndexDigit& digit : index.digits) {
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
    starter::Link& link = links.emplace_back(starter::Link{.kind = view.kind,
                                                           .is_across = view.is_across,
                                                           .stride = view.stride,
                                                           .table_byte = view.table ? view.table->byte : 0,
                                                           .position = sum(view.position, layout)});
    std::ranges::copy(view.arguments, link.sizes);
  }
  std::ranges::reverse(links);
  std::vector<starter::Bound> bounds;
  bounds.reserve(given.bounds.size());
  for (const Bound& bound : given.bounds) bounds.push_back({sum(bound.column, layout), bound.limit});
  std::vector<starter::LinePart> line_parts;
  if (given.end) {
    for (const OnLine& part : given.end->address.lines) line_parts.push_back({part.first_bit, part.bits, part.weight});
  }
  const int64_t second_part = second_part_of(given);
  return {.place = static_cast<starter::Place>(given.buffer),
          .stored = static_cast<starter::Stored>(given.scalar),
          .skips_l1 = given.caching == Caching::l2,
          .factor = given.factor,
          .second_part = second_part,
          .start = given.start,
          .offset =
              sum(given.end ? given.end->address.digits : given.offset, layout, given.width, second_part == 0 ? 1 : 2),
          .line_parts = list(line_parts),
          .links = list(links),
          .bounds = list(bounds),
          .row = sum(given.row, layout),
          .row_scalars = given.row_scalars};
}

}  // namespace wingbeat::engine
