#include "engine/plan/workload.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/math/integers.hpp"
#include "engine/plan/convolution.hpp"
#include "engine/plan/limits.hpp"
#include "engine/plan/lower_pass.hpp"
#include "engine/plan/numbering.hpp"
#include "engine/problem/precision.hpp"

namespace wingbeat::engine {
namespace {

constexpr double kMultiply = 4;  // Instructions in a complex product.
constexpr double kStaysInL1 = 64 << 10;

// What a load's or store's views do to each register.
struct ViewWork {
  double accesses = 1;
  double spread = 1;  // Bank conflicts that no padding can undo.
  double instructions = 0;
  double table_reads = 0;
  double table_bytes = 0;
  double loop_turns = 0;
};

ViewWork product_work(const View& view, const ViewWork& nearer) {
  const auto order = double(view.arguments[0]);
  const bool is_tensor = view.kind == View::Kind::tensor_product;
  const double times = order / double(view.arguments[1]) / (is_tensor ? 4 : 1);
  // A tile product takes about four issue slots, and serves 64 of a thread's multiplications.
  const double multiplying = is_tensor ? order / 16 + 2 * times : order * 1.6;
  return {nearer.accesses * times,  1, nearer.instructions * times + multiplying, is_tensor ? order / 64 : times / 4, 0,
          is_tensor ? 0 : order / 4};
}

ViewWork view_work(const Flow& flow, const std::vector<Definition>& definitions, double value_bytes) {
  ViewWork work;
  for (const Definition& definition : definitions) {
    if (!definition.view) continue;
    const View::Kind kind = definition.view->kind;
    if (kind == View::Kind::pairs && work.instructions == 0) continue;
    if (is_product(kind)) return product_work(*definition.view, work);
    // Whatever lies nearer to memory than this view happens this many times for each of its elements.
    double times = 1;
    if (kind == View::Kind::zero_extended) {
      times = double(flow.extent(definition.whole)) / double(flow.extent(definition.parts[0].dim));
    }
    if (kind == View::Kind::pairs || kind == View::Kind::folded_bins || kind == View::Kind::opposite_pairs) times = 2;
    if (kind == View::Kind::pairs || kind == View::Kind::evens_then_odds || kind == View::Kind::opposite_pairs) {
      work.spread *= 2;
    }
    if (kind == View::Kind::permuted) work.spread *= 3;
    work = {work.accesses * times, work.spread, work.instructions * times + 2, work.table_reads * times,
            work.table_bytes * times};
    if (const std::optional<Table>& table = definition.view->table) {
      work.table_reads += 1;
      work.instructions += kind == View::Kind::weighted ? kMultiply : 0;
      work.table_bytes += double(table->count) * value_bytes > kStaysInL1 ? value_bytes : 0;
    }
  }
  return work;
}

// The products and the butterflies in a prime field's unit.
std::pair<double, double> field_dft_operations(int64_t radix) {
  const int64_t prime = largest_prime_factor(radix);
  const auto n = double(radix);
  if (radix == 1) return {0, 0};
  if (radix == prime) return prime == 2 ? std::pair{0.0, 1.0} : std::pair{(n - 1) * (n - 1) / 2, (n - 1) * (n + 3) / 4};
  const int64_t rest = radix / prime;
  const auto [outer_products, outer_sums] = field_dft_operations(prime);
  const auto [inner_products, inner_sums] = field_dft_operations(rest);
  const double twiddles = rest % prime == 0 ? double((prime - 1) * (rest - 1)) : 0;
  return {double(rest) * outer_products + double(prime) * inner_products + twiddles,
          double(rest) * outer_sums + double(prime) * inner_sums};
}

void add_field_step(const Step& step, const Flow& flow, const PassOptions& options, StageWork& work) {
  if (step.kind == Step::Kind::reverse_bits) return;
  const double radix = work.radix;
  const double factor_bytes = flow.twiddle_bytes();
  auto [products, butterflies] =
      step.kind == Step::Kind::dft ? field_dft_operations(work.radix) : std::pair{radix, 0.0};
  double reads = step.kind == Step::Kind::dft ? radix / 2 / work.vector : radix;
  if (step.kind == Step::Kind::twiddle) {
    const bool is_split = splits_twiddle_table(flow, options, step.table.length / work.radix, work.radix - 1);
    products = (is_split ? 2 : 1) * (radix - 1);
    reads = products / work.vector;
    if (!is_split && double(step.table.length) * factor_bytes > kStaysInL1) work.table_bytes += reads * factor_bytes;
  }
  if (step.kind == Step::Kind::filter && double(step.table.count) * factor_bytes > kStaysInL1) {
    work.table_bytes += reads * factor_bytes;
  }
  Field field = *flow.field;
  if (step.kind == Step::Kind::spectrum && field.arithmetic == Arithmetic::shoup)
    field.arithmetic = Arithmetic::montgomery;
  const PipeWork product = multiplication_work(field);
  const PipeWork butterfly = butterfly_work(*flow.field);
  work.arithmetic += products * product.multiplier + butterflies * butterfly.multiplier;
  work.integer_additions += products * product.adder + butterflies * butterfly.adder;
  work.other_instructions += reads * std::ceil(factor_bytes / kWidestAccessBytes);
  work.wavefronts += reads * factor_bytes / 4;
}

void add_step(const Step& step, const Flow& flow, const PassOptions& options, StageWork& work) {
  if (flow.field) return add_field_step(step, flow, options, work);
  const double radix = work.radix;
  const double value_bytes = flow.twiddle_bytes();
  double reads = 0;
  if (step.kind == Step::Kind::dft) {
    work.arithmetic += dft_instructions(work.radix);
  } else if (step.kind == Step::Kind::pairs) {
    work.arithmetic += radix * ceil_log2(work.radix);
  } else if (step.kind == Step::Kind::base) {
    work.arithmetic += radix * (2 + radix / 4);
    work.extra_registers = (work.radix + 8) * work.words / 2;
  } else if (step.kind == Step::Kind::spectrum || step.kind == Step::Kind::divide) {
    work.arithmetic += (work.words > words_per_element(flow.compute, false) ? kMultiply : 1) * radix;
    work.other_instructions += radix;
    work.extra_registers += work.words;
  } else if (step.kind == Step::Kind::twiddle) {
    const int rows = stored_powers(work.radix, options.twiddles);
    const bool is_split = splits_twiddle_table(flow, options, step.table.length / work.radix, rows);
    reads = is_split ? 2 * rows : rows;
    work.arithmetic += kMultiply * (2 * (radix - 1) - (is_split ? 0 : rows));
  } else {
    reads = step.kind == Step::Kind::filter ? radix : 1;
    work.extra_registers += step.kind == Step::Kind::filter ? work.words : 0;
    work.arithmetic += step.kind == Step::Kind::filter ? kMultiply * radix : 8 + kMultiply;
    work.table_bytes += double(step.table.count) * value_bytes > kStaysInL1 ? reads * value_bytes : 0;
  }
  work.other_instructions += reads;
  work.wavefronts += reads * value_bytes / (step.kind == Step::Kind::twiddle ? 8 : 4);
}

// On average over a transform's sums, products and fmas. An emulated operation is a call, which is as slow as this
// many.
double instructions_per_operation(const Flow& flow) {
  constexpr std::array<double, 3> kDoubleWord{10.5, 14, 26};
  if (is_emulated(flow.precision)) return 30;
  return is_double_word(flow.compute) ? kDoubleWord.at(static_cast<size_t>(flow.precision.accuracy)) : 1;
}

void add_port(const EndsSummary::Port& port, const Stage& stage, StageWork& work) {
  const int parts = stage.is_complex ? 2 : 1;
  work.arithmetic += work.radix * parts * port.instructions;
  work.other_instructions += port.item_instructions / work.vector;
  if (port.table_words == 0) return;
  // A vector of weights that is wider than one access leaves gaps in each, which L1 serves no sooner for that.
  const double accesses = std::ceil(work.vector * port.table_words * 4 / kWidestAccessBytes);
  work.other_instructions += work.radix * accesses / work.vector;
  work.wavefronts += work.radix * parts * port.table_words * accesses;
}

StageWork stage_work(const Flow& flow, const PassOutline& pass, size_t s, const PassOptions& options) {
  const Stage& stage = flow.stages[s];
  StageWork work{.radix = stage.unit == kNoDim ? 1 : static_cast<int>(flow.extent(stage.unit)),
                 .vector = stage_vector(flow, pass, s, options.vector),
                 .words = words_per_element(flow.compute, stage.is_complex)};
  work.items = pass.elements_per_column(flow, stage.digits) / work.radix;
  // An odd prime's unit keeps its sums and differences while it makes its outputs.
  const int64_t prime = largest_prime_factor(work.radix);
  work.extra_registers = prime > 2 && stage.pinned.empty() ? static_cast<int>(prime) * work.words / 2 : 0;
  for (const Step& step : stage.steps) add_step(step, flow, options, work);
  work.arithmetic *= instructions_per_operation(flow);
  work.reads_tables = work.other_instructions > 0;
  const double value_bytes = 2 * bytes_of(flow.compute);
  for (const size_t array : {s, s + 1}) {
    const ViewWork views = view_work(flow, array == s ? stage.read : stage.write, value_bytes);
    work.other_instructions += work.radix * (views.accesses / work.vector + views.instructions + views.table_reads);
    work.wavefronts += work.radix * views.table_reads * value_bytes / 4;
    work.table_bytes += work.radix * views.table_bytes;
    if (const EndsSummary::Port* const port = port_at(flow, array)) add_port(*port, stage, work);
    work.loop_turns += views.loop_turns;
    work.reads_tables |= views.table_reads > 0;
    for (const Definition& definition : array == s ? stage.read : stage.write) {
      work.permutations += definition.view && definition.view->kind == View::Kind::permuted ? 1 : 0;
    }
    if (array == pass.first_stage || array == pass.end_stage) {
      if (stage.pinned.empty()) work.global_view_steps += work.radix * views.instructions;
      continue;
    }
    const int words = views.accesses > 1 ? words_per_element(flow.compute, flow.arrays[array].is_complex) : work.words;
    work.wavefronts += work.radix * views.accesses * views.spread * words;
  }
  return work;
}

}  // namespace

double dft_instructions(int64_t radix) {
  if (radix == 1) return 0;
  const auto n = double(radix);
  int64_t prime = 2;
  while (radix % prime != 0) ++prime;
  int64_t power = prime;
  while (radix % (power * prime) == 0) power *= prime;
  const auto both_ways = [&](int64_t a, int64_t b) {
    return double(b) * dft_instructions(a) + double(a) * dft_instructions(b);
  };
  if (power < radix) return both_ways(power, radix / power);
  if (prime == 2) return 2 * dft_instructions(radix / 2) + 3 * n - (radix == 2 ? 2 : 4);
  const int64_t rest = radix / prime;
  if (rest > 1) return both_ways(prime, rest) + kMultiply * double((prime - 1) * (rest - 1));
  return (n - 1) * (n + 4);
}

PassWorkload::PassWorkload(const Flow& flow, const PassOutline& pass, const PassOptions& options)
    : flow_(flow), pass_(pass), options_(options) {
  for (size_t s = pass.first_stage; s < pass.end_stage; ++s) {
    stages_.push_back(stage_work(flow, pass, s, options));
    elements_per_column_ = std::max(elements_per_column_, stages_.back().items * stages_.back().radix);
    if (const Step* const product = spectrum_step(flow.stages[s])) {
      const Chain chain = resolve(product->index, product->spectrum);
      filter_ = make_port(flow.stages[s], product->spectrum, chain, {flow.compute, flow.stages[s].is_complex}, 1);
    }
    if (s == pass.first_stage) continue;
    const Array& array = flow.arrays[s];
    const int64_t bytes =
        pass.elements_per_column(flow, array.dims) * (array.is_complex ? 2 : 1) * bytes_of(flow.compute);
    shared_bytes_per_column_ = std::max(shared_bytes_per_column_, bytes);
  }
  shared_bytes_per_column_ += origin_bytes(flow, pass);
  const Stage& first = flow.stages[pass.first_stage];
  const Stage& last = flow.stages[pass.end_stage - 1];
  read_ = make_port(first, first.read, pass.read, {pass.source.scalar, is_complex_in_memory(flow, pass.first_stage)},
                    stages_.front().vector);
  write_ = make_port(last, last.write, pass.write, {pass.target.scalar, is_complex_in_memory(flow, pass.end_stage)},
                     stages_.back().vector);
}

TileWork PassWorkload::work(int64_t columns, int threads) const {
  TileWork work{.stages = static_cast<int>(stages_.size()), .shared_bytes = shared_bytes_per_column_ * columns};
  for (const StageWork& stage : stages_) {
    const int64_t items = stage.items_in(columns);
    const int64_t rounds = ceil_div(items, threads);
    const auto warps = double(ceil_div(items, kWarpThreads));
    // Rounds that do not tile the items work out their indices afresh.
    const bool is_regular = items % threads == 0 || (stage.radix <= 2 && threads % columns == 0);
    const double indexing = is_regular ? 4 + 16 / double(rounds) : 24;
    work.rounds += rounds;
    work.guarded_stages += stage.reads_tables && items % threads != 0 ? 1 : 0;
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
  return work;
}

PassWorkload::Port PassWorkload::make_port(const Stage& stage, const std::vector<Definition>& definitions,
                                           const Chain& chain, StoredType type, int vector) const {
  const double scalar_bytes = bytes_of(type.scalar);
  Port port{.unit = stage.unit,
            .element_bytes = scalar_bytes * (type.is_complex || chain.pair_gap == 1 ? 2 : 1),
            .accesses_per_register = view_work(flow_, definitions, 0).accesses,
            .registers_per_column = pass_.elements_per_column(flow_, stage.digits)};
  // What a product reads again comes from L1.
  if (!stage.pinned.empty()) port.accesses_per_register = std::min(port.accesses_per_register, 1.0);
  if (chain.pair_gap > 1) port.accesses_per_register *= 2;
  for (const Link& link : chain.links) {
    port.is_permuted |= link.view->kind == View::Kind::permuted;
    port.is_shifted |= link.view->kind == View::Kind::mirrored || link.view->kind == View::Kind::hermitian;
  }
  for (const Dim digit : chain.by_distance(stage.digits)) {
    if (digit != kBatchDim && (flow_.extent(digit) == 1 || chain.reach(digit).dim == kNoDim)) continue;
    port.digits.push_back({digit, chain.reach(digit).distance * scalar_bytes});
    const Dim root = chain.reach(digit).root;
    const auto is_part = [&](Dim carried) { return chain.reach(carried).root == root; };
    const Dim span = std::any_of(pass_.carried.begin(), pass_.carried.end(), is_part) ? digit : root;
    if (std::none_of(port.spans.begin(), port.spans.end(), [&](const Extent& known) { return known.dim == span; })) {
      port.spans.push_back({span, chain.reach(span).distance * scalar_bytes});
    }
  }
  // A unit along the nearest digit moves its own registers in wide accesses.
  const Extent& nearest = port.digits[0];
  const bool is_plain = chain.links.empty() || is_product(chain.links[0].view->kind);
  const double widest =
      !is_plain || nearest.bytes != port.element_bytes ? 1 : std::max(1.0, kWidestAccessBytes / port.element_bytes);
  const double width =
      std::min(widest, nearest.dim == port.unit ? double(std::gcd<int64_t>(flow_.extent(port.unit), 16)) : vector);
  if (nearest.dim != port.unit) port.vector = width;
  port.element_bytes *= width;
  port.accesses_per_register /= width;
  // The tensor cores put four rows in each request.
  if (stage.quad != kNoDim) port.rows = 4;
  return port;
}

Traffic PassWorkload::traffic(const Port& port, const Tiling& tiling) const {
  const auto in_tile = [&](Dim dim) {
    const Share* const share = tiling.find(dim);
    return double(share != nullptr ? share->columns : flow_.extent(dim));
  };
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
    // Lanes run on across digits that continue one another.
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
    if (in_tile(port.digits[d].dim) < double(flow_.extent(port.digits[d].dim)))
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
  if (port.is_permuted) traffic.permuted_lines = traffic.scattered_lines;
  return traffic;
}

}  // namespace wingbeat::engine
