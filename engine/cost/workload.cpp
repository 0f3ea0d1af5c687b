#include "engine/cost/workload.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {

PassWorkload::PassWorkload(const Graph& graph, const PassOutline& pass, const PassOptions& options)
    : graph_(graph), pass_(pass), options_(options) {
  for (size_t s = pass.first_stage; s < pass.end_stage; ++s) {
    stages_.push_back(stage_work(graph, pass, s, options));
    elements_per_column_ = std::max(elements_per_column_, stages_.back().items * stages_.back().radix);
    if (const Transfer* const read = graph.stages[s].filter()) {
      const Chain chain = resolve(graph.arrays[read->array].binding->strides, read->definitions);
      filter_ =
          make_port(graph.stages[s], read->definitions, chain, {graph.ring.compute, graph.stages[s].is_complex}, 1);
    }
    if (graph.stages[s].fields != kNoDim && graph.between->reads_arrays) {
      const Chain points = resolve(flat_index(graph.between->steps), {});
      filter_ = make_port(graph.stages[s], {}, points, {graph.ring.compute, false}, 1);
      filter_->registers_per_column /= graph.fields_held(graph.stages[s]);
    }
    if (s == pass.first_stage && pass.source.space != Space::inbox) continue;
    const Array& array = graph.read_by(s);
    const int64_t bytes =
        pass.elements_per_column(graph, array.dims) * (array.is_complex ? 2 : 1) * bytes_of(graph.ring.compute);
    int64_t& most = s == pass.first_stage ? inbox_bytes_per_column_ : shared_bytes_per_column_;
    most = std::max(most, bytes);
  }
  shared_bytes_per_column_ += set_aside_bytes(graph, pass);
  const Stage& first = graph.stages[pass.first_stage];
  const Stage& last = graph.stages[pass.end_stage - 1];
  read_ =
      make_port(first, first.read().definitions, pass.read,
                {pass.source.scalar, graph.read_by(pass.first_stage).is_complex_in_memory()}, stages_.front().vector);
  write_ = make_port(last, last.write().definitions, pass.write,
                     {pass.target.scalar, graph.written_by(pass.end_stage - 1).is_complex_in_memory()},
                     stages_.back().vector);
}

TileWork PassWorkload::work(int64_t columns, int threads) const {
  TileWork work{.stages = static_cast<int>(stages_.size()),
                .shared_bytes = shared_bytes_per_column_ * columns,
                .inbox_bytes = inbox_bytes_per_column_ * columns};
  const StageWork& first = stages_.front();
  work.fetched_registers =
      static_cast<int>(double(ceil_div(first.items_in(columns), threads)) * first.vector * first.radix *
                       read_.accesses_per_register * std::max(1.0, read_.element_bytes / 4));
  bool has_irregular_stage = false;
  for (const StageWork& stage : stages_) {
    const int64_t items = stage.items_in(columns);
    const int64_t rounds = ceil_div(items, threads);
    const auto warps = double(ceil_div(items, kWarpThreads));
    // Where the threads do not divide the items, each round computes its indices from scratch.
    const bool is_regular = items % threads == 0 || (stage.radix <= 2 && threads % columns == 0);
    const double indexing = is_regular ? 4 + 16 / double(rounds) : 24;
    has_irregular_stage |= items % threads != 0;
    work.rounds += rounds;
    work.table_footprint += stage.table_footprint;
    work.guarded_stages += stage.reads_tables && items % threads != 0 ? 1 : 0;
    work.peak_waits += stage.awaits_peaks ? 1 : 0;
    work.permutations += stage.permutations;
    work.loop_turns += double(rounds) * stage.loop_turns;
    const double lines = warps * stage.vector;
    work.arithmetic += lines * stage.arithmetic;
    work.integer_additions += lines * stage.integer_additions;
    work.other_instructions += lines * stage.other_instructions + warps * indexing;
    work.permuted_accesses += lines * stage.radix * stage.permutations;
    work.global_view_steps += lines * stage.global_view_steps;
    work.wavefronts += lines * stage.wavefronts;
    work.table_bytes += double(items * stage.vector) * stage.table_bytes;
    // Most of a prime field's products are one instruction that takes two turns.
    const double instructions =
        stage.arithmetic * (stage.integer_additions > 0 ? 0.6 : 1) + stage.integer_additions + stage.other_instructions;
    work.code_size += double(rounds) * (stage.vector * instructions + indexing);
    const auto registers = std::min<int64_t>(rounds * (stage.vector * stage.radix * stage.words + (is_regular ? 0 : 1) +
                                                       (stage.radix == 2 ? stage.words / 2 : 0)) +
                                                 stage.extra_registers,
                                             1 << 20);
    work.data_registers = std::max(work.data_registers, static_cast<int>(registers));
  }
  // The compiler works out the indices of such a stage before a resident block's loop, and keeps them too.
  work.fetched_registers += has_irregular_stage ? 16 : 0;
  return work;
}

PassWorkload::Port PassWorkload::make_port(const Stage& stage, const std::vector<Definition>& definitions,
                                           const Chain& chain, StoredType type, int vector) const {
  const double scalar_bytes = bytes_of(type.scalar);
  Port port{.unit = stage.unit,
            .element_bytes = scalar_bytes * (type.is_complex || chain.pair_gap == 1 ? 2 : 1),
            .accesses_per_register = accesses_per_register(graph_, definitions),
            .registers_per_column = pass_.elements_per_column(graph_, stage.digits)};
  // A product with a base reads each value many times, but only the first read goes past L1.
  if (!stage.pinned.empty()) port.accesses_per_register = std::min(port.accesses_per_register, 1.0);
  if (chain.pair_gap > 1) port.accesses_per_register *= 2;
  for (const Link& link : chain.links) {
    port.is_permuted |= link.view->kind == View::Kind::permuted;
    port.is_shifted |= link.view->kind == View::Kind::mirrored || link.view->kind == View::Kind::hermitian ||
                       link.view->kind == View::Kind::window;
  }
  for (const Dim digit : chain.by_distance(stage.digits)) {
    if (chain.reach(digit).repeats()) continue;
    if (digit != kBatchDim && (pass_.extent(graph_, digit) == 1 || chain.reach(digit).dim == kNoDim)) continue;
    port.digits.push_back({digit, chain.reach(digit).distance * scalar_bytes});
    const Dim root = chain.reach(digit).root;
    const auto is_part = [&](Dim carried) { return chain.reach(carried).root == root; };
    const Dim span = std::any_of(pass_.carried.begin(), pass_.carried.end(), is_part) ? digit : root;
    if (std::ranges::count(port.spans, span, &Extent::dim) == 0) {
      port.spans.push_back({span, chain.reach(span).distance * scalar_bytes});
    }
  }
  // A view of a strided line shifts by whole rows.
  port.is_shifted &= std::ranges::count(chain.offset, port.digits[0].dim, &Term::dim) == 0;
  // A unit along the nearest digit moves its own registers in wide accesses.
  const Extent& nearest = port.digits[0];
  const bool is_plain = chain.links.empty() || is_product(chain.links[0].view->kind);
  const double widest =
      !is_plain || nearest.bytes != port.element_bytes ? 1 : std::max(1.0, kWidestAccessBytes / port.element_bytes);
  const double width =
      std::min(widest, nearest.dim == port.unit ? double(std::gcd<int64_t>(graph_.extent(port.unit), 16)) : vector);
  if (nearest.dim != port.unit) port.vector = width;
  port.element_bytes *= width;
  port.accesses_per_register /= width;
  // The tensor cores put four rows in each request.
  if (stage.quad != kNoDim) port.rows = 4;
  return port;
}

Traffic PassWorkload::traffic(const Port& port, const Tiling& tiling) const {
  const auto in_tile = [&](Dim dim) { return double(tiling.extent(graph_, dim)); };
  const double accesses = double(port.registers_per_column * tiling.columns()) * port.accesses_per_register;
  Traffic traffic{.bytes = accesses * port.element_bytes, .run_bytes = port.element_bytes};
  for (const Extent& span : port.spans) {
    if (span.bytes <= traffic.run_bytes)
      traffic.run_bytes = std::max(traffic.run_bytes, span.bytes * in_tile(span.dim));
  }

  // One warp's request is `pieces` stretches of `piece_bytes`, which start on multiples of `alignment`.
  double lanes = port.rows;
  double pieces = port.rows;
  double piece_bytes = port.element_bytes;
  auto starts = static_cast<uint64_t>(port.is_shifted ? port.element_bytes : kLineBytes);
  for (size_t d = 0; d < port.digits.size(); ++d) {
    const double vector = d == 0 ? port.vector : 1;
    const Extent digit{port.digits[d].dim, port.digits[d].bytes * vector};
    double extent = std::max(1.0, in_tile(digit.dim) / vector);
    // Digits that are contiguous in memory count as one.
    for (; digit.dim != port.unit && d + 1 < port.digits.size(); ++d) {
      const Extent& next = port.digits[d + 1];
      if (next.dim == port.unit || next.bytes != digit.bytes * extent) break;
      extent *= in_tile(next.dim);
    }
    const double taken = digit.dim == port.unit ? 1 : std::min(extent, kWarpThreads / lanes);
    const bool continues = digit.bytes <= std::max<double>(piece_bytes, kSectorBytes);
    if (taken > 1 && continues) piece_bytes = std::max(piece_bytes, digit.bytes * taken);
    if (!continues) pieces *= taken;
    if (!continues || taken < extent)
      starts |= static_cast<uint64_t>(digit.bytes * (continues ? std::floor(taken) : 1));
    if (in_tile(port.digits[d].dim) < double(pass_.extent(graph_, port.digits[d].dim)))
      starts |= static_cast<uint64_t>(digit.bytes * extent);
    lanes *= taken;
  }
  if (port.is_permuted && !pass_.carries(port.digits[0].dim)) {
    piece_bytes = std::min(double(port.registers_per_column) * port.element_bytes, lanes * kLineBytes) / pieces;
  }
  const auto alignment = double(starts & (~starts + 1));
  const auto touched = [&](double unit) {
    return accesses / lanes * pieces * (piece_bytes + unit - std::min({alignment, unit, piece_bytes})) / unit;
  };
  traffic.sectors = std::min(accesses, touched(kSectorBytes));
  traffic.lines = std::min(accesses, touched(kLineBytes));
  traffic.partial_sectors = std::min(traffic.sectors, 2 * (traffic.sectors - traffic.bytes / kSectorBytes));
  traffic.scattered_lines = std::max(0.0, traffic.lines - 4 * accesses / lanes);
  if (traffic.run_bytes == port.element_bytes) traffic.gapped_lines = traffic.scattered_lines;
  if (port.is_permuted) traffic.permuted_lines = traffic.scattered_lines;
  return traffic;
}

}  // namespace wingbeat::engine
