#include "engine/cost/workload.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"
#include "engine/passes/tiling.hpp"
#include "engine/passes/twiddles.hpp"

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

ViewWork product_work(const Graph& graph, const View& view, const ViewWork& nearer) {
  const auto order = double(view.arguments[0]);
  const bool is_tensor = view.kind == View::Kind::tensor_product;
  const double times = order / double(view.arguments[1]) / (is_tensor ? 4 : 1);
  // A tile product takes about four issue slots, and serves 64 of a thread's multiplications.
  const double pieces = tensor_operand(graph) == Scalar::f32 ? 3 : 1;
  const double multiplying = is_tensor ? pieces * (order / 16 + 2 * times) : order * 1.6;
  return {nearer.accesses * times,  1, nearer.instructions * times + multiplying, is_tensor ? order / 64 : times / 4, 0,
          is_tensor ? 0 : order / 4};
}

ViewWork view_work(const Graph& graph, const std::vector<Definition>& definitions, double value_bytes) {
  ViewWork work;
  for (const Definition& definition : definitions) {
    if (!definition.view) continue;
    const View::Kind kind = definition.view->kind;
    if (kind == View::Kind::pairs && work.instructions == 0) continue;
    if (is_product(kind)) return product_work(graph, *definition.view, work);
    // Whatever lies nearer to memory than this view happens this many times for each of its elements.
    double times = 1;
    const bool drops_upper_bins = kind == View::Kind::hermitian && definition.view->arguments[1] == 1;
    if (kind == View::Kind::zero_extended || kind == View::Kind::band || kind == View::Kind::one_sided ||
        drops_upper_bins) {
      times = double(graph.extent(definition.whole)) / double(graph.extent(definition.parts[0].dim));
    }
    if (kind == View::Kind::pairs || kind == View::Kind::halves || kind == View::Kind::folded_bins ||
        kind == View::Kind::opposite_pairs)
      times = 2;
    if (kind == View::Kind::pairs || kind == View::Kind::evens_then_odds || kind == View::Kind::opposite_pairs) {
      work.spread *= 2;
    }
    if (kind == View::Kind::overlapped)
      times = double(ceil_div(definition.view->arguments[0], definition.view->arguments[1]));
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

// What an operation costs on an SM's two integer pipes, in instructions that take one turn. A wide product takes two.
struct PipeWork {
  double multiplier = 0;
  double adder = 0;
};

PipeWork multiplication_work(const Field& field) {
  const bool is_narrow = field.word == Scalar::u32;
  const double correction = field.headroom > 1 ? 0 : is_narrow ? 2 : 5;
  if (field.word == Scalar::u256) return {264, 32};
  switch (field.arithmetic) {
    case Arithmetic::shoup:
      return is_narrow ? PipeWork{4, 0} : field.is_rough() ? PipeWork{14, 2} : PipeWork{16, 4};
    case Arithmetic::montgomery:
      return is_narrow ? PipeWork{5, 1 + correction} : PipeWork{20, 10 + correction};
    case Arithmetic::barrett:
      return is_narrow ? PipeWork{5, 9} : PipeWork{20, 28};
    case Arithmetic::goldilocks:
      return {11, 9};
    case Arithmetic::mersenne:
      return {3, 0};  // Two turns, and a sum that either pipe can take.
    case Arithmetic::fp64:
    case Arithmetic::unspecified:
      break;
  }
  return {6, 0};
}

// A sum and a difference, with their share of the reductions.
PipeWork butterfly_work(const Field& field) {
  if (field.arithmetic == Arithmetic::fp64) return {3, 0};
  const double limbs = bytes_of(field.word) / 4.0;
  if (field.headroom == 1) return {0, 3 + 4 * limbs};
  const double reductions = field.headroom == 2 ? 2 : field.headroom == 4 || field.headroom == 8 ? 1 : 0.6;
  return {0, 2 * limbs + reductions * (limbs == 1 ? 1 : 2 * limbs + 1)};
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

// An early twiddle stores only the positions that it pairs with, and all the others share those entries.
double stored_entries(const Step& step, const Graph& graph) {
  if (step.table.kind != Table::Kind::bins_by_positions) return double(step.table.count);
  double entries = 1;
  for (const Term& term : step.index) entries *= double(graph.extent(term.dim));
  return entries;
}

void add_field_step(const Step& step, const Graph& graph, const PassOptions& options, StageWork& work) {
  if (step.kind == Step::Kind::reverse_bits) return;
  const double radix = work.radix;
  if (step.kind == Step::Kind::dft && graph.ring.has_shift_unit(work.radix)) {
    // Splitting a value into limbs and joining them takes 8 turns of the multiplier and 10 of the adder. The 4
    // additions of each level can use either pipe.
    const double sums = 4 * ceil_log2(work.radix) - 2 + (work.radix > 8 ? ceil_log2(work.radix) - 1 : 0);
    work.arithmetic += radix * (8 + sums / 2);
    work.integer_additions += radix * (10 + sums / 2);
    work.extra_registers = work.radix > 16 ? work.radix : work.radix / 4;
    return;
  }
  const double factor_bytes = graph.ring.twiddle_bytes();
  auto [products, butterflies] =
      step.kind == Step::Kind::dft ? field_dft_operations(work.radix) : std::pair{radix, 0.0};
  double reads = step.kind == Step::Kind::dft ? radix / 2 / work.vector : radix;
  if (step.kind == Step::Kind::twiddle) {
    const bool is_split = splits_twiddle_table(graph, options, step.table.length / work.radix, work.radix - 1);
    products = (is_split ? 2 : 1) * (radix - 1);
    reads = products / work.vector;
    if (!is_split && double(step.table.length) * factor_bytes > kStaysInL1) work.table_bytes += reads * factor_bytes;
  }
  if (step.kind == Step::Kind::layers) {
    const auto rows = std::ssize(step.table.powers);
    const bool is_split = splits_twiddle_table(graph, options, step.table.count, rows);
    butterflies = radix / 2 * ceil_log2(work.radix);
    // A point from two others costs as much as four products.
    products = butterflies + (is_split ? 4 * double(rows) : 0);
    reads = double(is_split ? 2 * rows : rows) / work.vector;
    if (!is_split && double(step.table.entries()) * factor_bytes > kStaysInL1) work.table_bytes += reads * factor_bytes;
  }
  if (step.kind == Step::Kind::filter && stored_entries(step, graph) * factor_bytes > kStaysInL1) {
    work.table_bytes += reads * factor_bytes * stored_entries(step, graph) / double(step.table.count);
  }
  Field field = *graph.ring.field;
  if (step.kind == Step::Kind::spectrum && field.arithmetic == Arithmetic::shoup)
    field.arithmetic = Arithmetic::montgomery;
  const PipeWork product = multiplication_work(field);
  const PipeWork butterfly = butterfly_work(*graph.ring.field);
  work.arithmetic += products * product.multiplier + butterflies * butterfly.multiplier;
  work.integer_additions += products * product.adder + butterflies * butterfly.adder;
  work.other_instructions += reads * std::ceil(factor_bytes / kWidestAccessBytes);
  work.wavefronts += reads * factor_bytes / 4;
}

void add_step(const Step& step, const Graph& graph, const PassOptions& options, StageWork& work) {
  if (graph.ring.field) return add_field_step(step, graph, options, work);
  const double radix = work.radix;
  const double value_bytes = graph.ring.twiddle_bytes();
  double reads = 0;
  if (step.kind == Step::Kind::dft) {
    work.arithmetic += dft_instructions(work.radix);
  } else if (step.kind == Step::Kind::pairs || step.kind == Step::Kind::separate) {
    work.arithmetic += radix * ceil_log2(work.radix);
  } else if (step.kind == Step::Kind::base) {
    work.arithmetic += radix * (2 + radix / 4);
    work.extra_registers = (work.radix - 4) * work.words / 2;
  } else if (step.kind == Step::Kind::spectrum || step.kind == Step::Kind::between || step.kind == Step::Kind::divide) {
    work.arithmetic += (work.words > words_per_element(graph.ring.compute, false) ? kMultiply : 1) * radix;
    work.other_instructions += radix;
    work.extra_registers += work.words;
  } else if (step.kind == Step::Kind::twiddle) {
    const int rows = stored_powers(work.radix, options.twiddles);
    const bool is_split = splits_twiddles(graph, options, step, work.radix);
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

double table_footprint(const Step& step, const Graph& graph, const PassOptions& options, int radix) {
  if (step.kind == Step::Kind::filter || step.kind == Step::Kind::untangle)
    return stored_entries(step, graph) * graph.ring.twiddle_bytes();
  const bool is_layers = step.kind == Step::Kind::layers;
  if (step.kind != Step::Kind::twiddle && !is_layers) return 0;
  const int rows = is_layers ? int(step.table.powers.size()) : stored_powers(radix, twiddle_source(graph, options));
  const int64_t columns = is_layers ? step.table.count : step.table.length / radix;
  const bool is_split = splits_twiddle_table(graph, options, columns, rows);
  return (is_split ? 2.2 * std::sqrt(double(columns)) : double(columns)) * rows * graph.ring.twiddle_bytes();
}

// Instructions for one real operation, averaged over a transform's sums, products and fmas.
double instructions_per_operation(const Graph& graph) {
  constexpr std::array<double, 3> kDoubleWord{10.5, 14, 26};
  if (is_emulated(graph.ring.precision)) return 30;
  return is_double_word(graph.ring.compute) ? kDoubleWord.at(static_cast<size_t>(graph.ring.precision.accuracy)) : 1;
}

// The compiler drops much of a unit whose inputs, or whose results, are real.
double live_share(const Stage& stage) {
  const auto is_real = [](const Transfer& transfer) {
    return std::ranges::any_of(transfer.definitions, [](const Definition& definition) {
      return definition.view &&
             (definition.view->kind == View::Kind::real_part || definition.view->kind == View::Kind::sine_part);
    });
  };
  const bool opens = !stage.steps.empty() && stage.steps[0].kind == Step::Kind::dft;
  return opens && (is_real(stage.read()) || is_real(stage.write())) && stage.steps.size() <= 2 ? 0.6 : 1;
}

// The scale groups that the values of one unit are stored in.
double groups_in_unit(const EndSteps& steps, const Stage& stage, int radix) {
  Sum position = in_digits(steps.positions.back(), stage.write().definitions);
  const int64_t apart = substitute(position, stage.unit, {});
  const int64_t span = apart > 0 ? std::min(radix * apart, steps.shape.back()) : steps.shape.back();
  return std::min<double>(radix, ceil_div(span, steps.scale_group));
}

void add_end_steps(const EndSteps& steps, const Graph& graph, const Stage& stage, StageWork& work) {
  // For each scalar. Nothing is known of the caller's code, so it is taken for a few instructions.
  const double detecting = steps.detector == Detector::none ? 0 : steps.detector == Detector::power ? 1 : 8;
  const double instructions =
      (steps.code ? 4 : 0) + (steps.window_values > 0 ? 1 : 0) + detecting + (steps.scale_group > 0 ? 3 : 0);
  const int parts = stage.is_complex ? 2 : 1;
  work.arithmetic += work.radix * parts * instructions;
  if (steps.scale_group > 0) {
    // Shuffles, an atomic and a reciprocal for each.
    work.other_instructions += 30 * groups_in_unit(steps, stage, work.radix) / work.vector;
    work.awaits_peaks = true;
    // All of a round's values wait for their peak, and are then packed.
    work.extra_registers += std::max(0, work.radix * work.vector * work.words - 32) / 2;
  }
  if (steps.window_values == 0) return;
  const double weight_words = words_per_element(graph.ring.compute, false);
  // Some of a long unit's weights are on their way while all its values wait. Real units do better to spill a few.
  if (stage.is_complex) work.extra_registers += std::max(0, work.radix * work.vector * work.words - 32) / 2;
  // A vector of weights wider than one access takes several strided ones, and each costs L1 as much as the whole.
  const double accesses = std::ceil(work.vector * weight_words * 4 / kWidestAccessBytes);
  work.other_instructions += work.radix * accesses / work.vector;
  work.wavefronts += work.radix * parts * weight_words * accesses;
}

}  // namespace

StageWork stage_work(const Graph& graph, const PassOutline& pass, size_t s, const PassOptions& options) {
  const Stage& stage = graph.stages[s];
  StageWork work{.radix = stage.unit == kNoDim ? 1 : static_cast<int>(graph.extent(stage.unit)),
                 .vector = stage_vector(graph, pass, s, options.vector),
                 .words = words_per_element(graph.ring.compute, stage.is_complex)};
  work.items = pass.elements_per_column(graph, stage.digits) / work.radix;
  // An odd prime's unit keeps its sums and differences while it makes its outputs.
  const int64_t prime = largest_prime_factor(work.radix);
  work.extra_registers = prime > 2 && stage.pinned.empty() ? static_cast<int>(prime) * work.words / 2 : 0;
  // The tensor cores' operands, which wider data has room for among its working registers.
  if (stage.quad != kNoDim && bytes_of(graph.ring.data) == 2) work.extra_registers = 24;
  // A 2x2 matrix's products need room too.
  const auto has_matrix = [](const Step& step) {
    return step.kind == Step::Kind::pairs && step.rule == PairRule::matrix;
  };
  if (bytes_of(graph.ring.data) == 2 && std::ranges::any_of(stage.steps, has_matrix)) work.extra_registers = 16;
  for (const Step& step : stage.steps) {
    add_step(step, graph, options, work);
    work.table_footprint += table_footprint(step, graph, options, work.radix);
  }
  work.arithmetic *= instructions_per_operation(graph) * live_share(stage);
  // A long unit needs that many fewer registers too.
  if (work.radix * work.words > kMaxRadix)
    work.extra_registers -= static_cast<int>((1 - live_share(stage)) * work.radix * work.words);
  work.reads_tables = work.other_instructions > 0;
  const double value_bytes = 2 * bytes_of(graph.ring.compute);
  for (const Transfer* const transfer : {&stage.read(), &stage.write()}) {
    const Array& array = graph.arrays[transfer->array];
    const ViewWork views = view_work(graph, transfer->definitions, value_bytes);
    work.other_instructions += work.radix * (views.accesses / work.vector + views.instructions + views.table_reads);
    work.wavefronts += work.radix * views.table_reads * value_bytes / 4;
    work.table_bytes += work.radix * views.table_bytes;
    if (array.steps() != nullptr) add_end_steps(*array.steps(), graph, stage, work);
    work.loop_turns += views.loop_turns;
    work.reads_tables |= views.table_reads > 0;
    for (const Definition& definition : transfer->definitions) {
      if (definition.view && definition.view->table)
        work.table_footprint += double(definition.view->table->count) * value_bytes;
      work.permutations += definition.view && definition.view->kind == View::Kind::permuted ? 1 : 0;
    }
    if (transfer == &stage.read() ? s == pass.first_stage : s + 1 == pass.end_stage) {
      if (stage.pinned.empty()) work.global_view_steps += work.radix * views.instructions;
      continue;
    }
    const int words = views.accesses > 1 ? words_per_element(graph.ring.compute, array.is_complex) : work.words;
    work.wavefronts += work.radix * views.accesses * views.spread * words;
  }
  return work;
}

double accesses_per_register(const Graph& graph, const std::vector<Definition>& definitions) {
  return view_work(graph, definitions, 0).accesses;
}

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

}  // namespace wingbeat::engine
