// Two ways to have a launch's small tables at hand: held in shared memory, or brought into L1 as a block starts.
#include "engine/schedule/lowering.hpp"

#include <set>

#include "engine/common/error.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

constexpr int64_t kMostPreloadedBytes = 48 << 10;
constexpr int64_t kSinkBytesPerSector = 4;

int64_t bytes_of_table(const Schedule& schedule, int64_t byte) {
  const auto next = std::ranges::upper_bound(schedule.tables, byte, {}, &PlacedTable::byte);
  return (next == schedule.tables.end() ? schedule.table_bytes : next->byte) - byte;
}

// Of the smallest table first.
std::vector<TableUse*> table_uses(const Schedule& schedule, LaunchPlan& launch) {
  std::vector<TableUse*> uses;
  for_each_access(launch, [&](Access& access) {
    for (ViewLink& link : access.links) {
      if (link.table) uses.push_back(&*link.table);
    }
  });
  for (PassPlan& pass : launch.passes) {
    for (StagePlan& stage : pass.stages) {
      for (Operation& operation : stage.operations) {
        if (operation.table.columns > 0) uses.push_back(&operation.table);
        if (operation.high_table) uses.push_back(&*operation.high_table);
      }
    }
  }
  std::ranges::sort(uses, {}, [&](const TableUse* use) {
    return std::pair{bytes_of_table(schedule, use->byte), use->byte};
  });
  return uses;
}

// Whether the mapping's blocks would still fit an SM.
bool can_grow_to(int64_t shared_bytes, const LaunchPlan& launch, const DeviceSpec& spec) {
  const auto blocks_with = [&](int64_t bytes) {
    return std::min(launch.options.blocks, resident_blocks(spec, launch.options.threads, bytes));
  };
  return shared_bytes <= spec.shared_bytes_per_block && blocks_with(shared_bytes) == blocks_with(launch.shared_bytes);
}

int64_t sink_bytes(int64_t table_bytes) { return table_bytes / kSectorBytes * kSinkBytesPerSector; }

}  // namespace

void hold_tables(const Schedule& schedule, const DeviceSpec& spec, LaunchPlan& launch) {
  for (TableUse* const use : table_uses(schedule, launch)) {
    if (launch.held.empty() || launch.held.back().byte != use->byte) {
      const HeldTable table{use->byte, bytes_of_table(schedule, use->byte), round_up(launch.shared_bytes, kLineBytes)};
      if (!can_grow_to(table.held_byte + table.bytes, launch, spec)) return;
      launch.held.push_back(table);
      launch.shared_bytes = static_cast<int>(table.held_byte + table.bytes);
    }
    use->held_byte = launch.held.back().held_byte;
  }
}

void preload_tables(const Schedule& schedule, const DeviceSpec& spec, LaunchPlan& launch) {
  if (launch.is_joined() || launch.options.resident > 0 || launch.options.teams > 1)
    reject("preload= rules out +, resident= and teams=");
  if (schedule.ring.moduli() > 1) return;
  std::set<int64_t> starts;
  int64_t total = 0;
  for (const TableUse* const use : table_uses(schedule, launch)) {
    if (starts.contains(use->byte)) continue;
    total += bytes_of_table(schedule, use->byte);
    if (total > kMostPreloadedBytes || !can_grow_to(launch.shared_bytes + sink_bytes(total), launch, spec)) break;
    starts.insert(use->byte);
  }
  std::vector<HeldTable>& stretches = launch.preloaded;
  for (const int64_t byte : starts) {
    if (stretches.empty() || stretches.back().byte + stretches.back().bytes != byte)
      stretches.push_back({byte, 0, launch.shared_bytes});
    stretches.back().bytes += bytes_of_table(schedule, byte);
    launch.shared_bytes += static_cast<int>(sink_bytes(bytes_of_table(schedule, byte)));
  }
}

}  // namespace wingbeat::engine
