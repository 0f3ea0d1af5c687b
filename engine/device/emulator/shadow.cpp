#include "engine/device/emulator/shadow.hpp"

#include <bit>

namespace wingbeat::engine {
namespace {

constexpr size_t kPageBytes = 4096;

}  // namespace

std::span<Shadow::Cell> Shadow::cells_at(uint64_t address, int size) {
  Page& page = pages_[address / kPageBytes];
  const int shift = std::countr_zero(static_cast<unsigned>(size));
  if (page.cells.empty()) {
    page = {shift, std::vector<Cell>(kPageBytes >> shift)};
  } else if (shift < page.cell_shift) {
    std::vector<Cell> finer(kPageBytes >> shift);
    for (size_t cell = 0; cell < finer.size(); ++cell) finer[cell] = page.cells[cell >> (page.cell_shift - shift)];
    page = {shift, std::move(finer)};
  }
  return {&page.cells[(address % kPageBytes) >> page.cell_shift], static_cast<size_t>(size) >> page.cell_shift};
}

uint32_t Shadow::with_reader(uint32_t list, Stamp stamp) {
  if (readers_[list].stamp == stamp) return list;
  // A thread's reads come one after another, and mostly extend the same list.
  if (readers_.back().stamp != stamp || readers_.back().next != list) readers_.push_back({stamp, list});
  return static_cast<uint32_t>(readers_.size() - 1);
}

Shadow::Reading Shadow::read(uint64_t address, int size, const Observer& reader) {
  Reading reading;
  for (Cell& cell : cells_at(address, size)) {
    if (!reader.is_after(cell.writer)) reading.race = Race{cell.writer, true};
    reading.unwritten |= cell.writer.block == 0;
    reading.from_other_block |= cell.writer.block >= reader.first_block && cell.writer.block != reader.now.block;
    cell.readers = with_reader(cell.readers, reader.now);
  }
  return reading;
}

std::optional<Race> Shadow::write(uint64_t address, int size, const Observer& writer) {
  for (Cell& cell : cells_at(address, size)) {
    if (!writer.is_after(cell.writer)) return Race{cell.writer, true};
    for (uint32_t link = cell.readers; link != 0; link = readers_[link].next) {
      if (!writer.is_after(readers_[link].stamp)) return Race{readers_[link].stamp, false};
    }
    cell = {writer.now, 0};
  }
  return std::nullopt;
}

}  // namespace wingbeat::engine
