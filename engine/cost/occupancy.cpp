#include "engine/cost/occupancy.hpp"

#include <algorithm>
#include <array>

#include "engine/mapping/limits.hpp"

namespace wingbeat::engine {
namespace {

int working_registers(const Ring& ring, bool is_joined) {
  // Each emulated operation is a call, and spills around those take up to four times as long.
  if (is_emulated(ring.precision)) return 64;
  if (ring.compute == Scalar::u256 || ring.compute == Scalar::f64x2) return 56;
  if (bytes_of(ring.compute) == 8) return 36;
  // Real units have no twiddles to hold, and 16-bit values stay packed until their turn. Joined passes hand over wider
  // ones.
  return !ring.is_complex && bytes_of(ring.data) == 2 && !is_joined ? 8 : 24;
}

}  // namespace

int comfortable_registers(int data_registers, const Ring& ring, bool is_joined) {
  // The compiler overlaps several 256-bit products, each with its own partial sums.
  const int overlapped = ring.compute == Scalar::u256 ? std::max(0, data_registers - 32) / 2 : 0;
  return data_registers + data_registers / 8 + working_registers(ring, is_joined) + overlapped;
}

int blocks_held(const LaunchOptions& options, const DeviceSpec& spec) {
  if (options.cluster <= 2) return spec.sm_count * options.blocks;
  // A cluster's blocks all go to one group of SMs. These are an H100's groups; its other 8 SMs take only pairs.
  constexpr std::array kGroups{18, 18, 16, 16, 16, 16, 16, 8};
  constexpr int kTheirSms = 132;
  int clusters = 0;
  for (const int sms : kGroups) clusters += sms < options.cluster ? 0 : sms * options.blocks / options.cluster;
  return std::max(1, clusters * spec.sm_count / kTheirSms) * options.cluster;
}

int blocks_that_fit(const Graph& graph, std::span<const PassChoice> passes, const LaunchOptions& options,
                    const DeviceSpec& spec, Fit fit) {
  const int threads = options.threads;
  int data_registers = 0;
  int fetched_registers = 0;
  int64_t shared_bytes = 0;
  int64_t inbox_bytes = 0;
  double table_footprint = 0;
  size_t stages = 0;
  for (const PassChoice pass : passes) {
    const TileWork work = pass->workload->work(pass->columns, threads);
    if (pass == passes.front()) fetched_registers = work.fetched_registers;
    data_registers = std::max(data_registers, work.data_registers);
    shared_bytes = std::max(shared_bytes, work.shared_bytes + pass->peak_bytes);
    inbox_bytes = std::max(inbox_bytes, work.inbox_bytes);
    table_footprint += work.table_footprint;
    stages += work.stages;
  }
  if (graph.ring.compute == Scalar::f16 && stages >= kMaxFactors) return 0;
  // Padding, and the ticket or the gates.
  shared_bytes +=
      shared_bytes / (inbox_bytes > 0 ? 8 : 14) + kTicketBytes + (inbox_bytes > 0 ? inbox_bytes + 3 * kLineBytes : 0);
  if (options.resident > 0) {
    data_registers += fetched_registers;
    shared_bytes += table_footprint > kMostHeldBytes ? 0 : static_cast<int64_t>(table_footprint);
  }
  const bool is_joined = passes.size() > 1 && options.cluster == 1;
  const int registers = comfortable_registers(data_registers, graph.ring, is_joined);
  if (shared_bytes > spec.shared_bytes_per_block || registers > kMaxRegistersPerThread) return 0;
  int blocks = resident_blocks(spec, threads, shared_bytes);
  const int tight = data_registers + working_registers(graph.ring, is_joined);
  while (blocks > 1 && registers_allowed(threads, blocks) < (fit == Fit::tight ? tight - 4 : registers)) --blocks;
  // A few spills are cheaper than a second pass, so one block may be a tight fit.
  return registers_allowed(threads, blocks) >= std::max(tight - 16, data_registers + 8) ? blocks : 0;
}

}  // namespace wingbeat::engine
