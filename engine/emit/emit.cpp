#include "engine/emit/emit.hpp"

#include <fmt/format.h>

#include <array>
#include <set>

#include "engine/emit/types.hpp"
#include "engine/math/integers.hpp"

namespace wingbeat::engine {
namespace {

constexpr const char* kBarrier = "  barrier();\n";

std::string roots_type(const Operation& twiddle) {
  const auto root_table = [](const TableUse& table) {
    return fmt::format("RootTable<{}, {}>", table_type(table), table.columns);
  };
  if (!twiddle.high_table) return root_table(twiddle.table);
  return fmt::format("SplitRootTable<{}, {}, {}>", root_table(twiddle.table), root_table(*twiddle.high_table),
                     twiddle.table.columns);
}

std::string pair_rule(const Operation& pairs, Operator op) {
  if (op == Operator::hadamard) return "SumAndDifference";
  if (op == Operator::structured)
    return fmt::format("Matrix<Ring::Value, {}, {}>", table_type(pairs.table), pairs.first_bit);
  return fmt::format("Accumulate<{}, {}>", op == Operator::subset_zeta, pairs.sign);
}

std::string operation_call(const Operation& operation, int radix, Operator op) {
  const std::string index = index_type(operation.index);
  switch (operation.kind) {
    case Operation::Kind::twiddle:
      return fmt::format("twiddle<{}, Powers::{}, {},\n      {}>", roots_type(operation),
                         operation.twiddles == Twiddles::table ? "all" : "binary", operation.sign, index);
    case Operation::Kind::untangle:
      return fmt::format("untangle<{}, {}>", table_type(operation.table), index);
    case Operation::Kind::filter:
      if (!operation.origin) return fmt::format("filter<{}, {}>", table_type(operation.table), index);
      return fmt::format("rader_filter<{}, {},\n      {}>", table_type(operation.table), index,
                         access_type(*operation.origin));
    case Operation::Kind::rescale:
      return fmt::format("rescale<{}>", operation.factor);
    case Operation::Kind::pairs:
      return fmt::format("pairs<{}, {}>", pair_rule(operation, op), ceil_log2(radix));
    case Operation::Kind::base:
      return fmt::format("base<Signs{}>", operation.axis);
    default:
      return fmt::format("dft<Roots{}, {}>", radix, operation.sign);
  }
}

// A split table is applied as two twiddles.
std::string field_step(const Operation& step) {
  const std::string index = index_type(step.index);
  const auto twiddle = [&](const TableUse& table, bool is_scaled, int64_t divisor, int64_t extent) {
    return fmt::format("Twiddle<{}, {}, {}, {}, {}, {}>", table_type(table), table.columns, is_scaled ? 0 : 1, index,
                       divisor, extent);
  };
  if (step.kind == Operation::Kind::reverse_bits) return "ReverseBits";
  if (step.kind == Operation::Kind::dft) return fmt::format("Dft<{}>", table_type(step.table));
  if (step.kind == Operation::Kind::filter) return fmt::format("Filter<{}, {}>", table_type(step.table), index);
  if (!step.high_table) return twiddle(step.table, step.is_scaled, 1, 0);
  return twiddle(*step.high_table, step.is_scaled, step.table.columns, 0) + ",\n      " +
         twiddle(step.table, false, 1, step.table.columns);
}

std::vector<std::string> operation_calls(const StagePlan& stage, const Schedule& schedule) {
  constexpr std::array<std::string_view, 3> kForms{"callers", "small", "any"};
  std::vector<std::string> calls;
  for (const Operation& operation : stage.operations) {
    calls.push_back(schedule.field ? field_step(operation)
                                   : operation_call(operation, stage.layout.radix, schedule.problem.op));
  }
  if (!schedule.field || calls.empty()) return calls;
  const size_t moduli = schedule.table_copies();
  return {fmt::format("in_field<Moduli<{}, {}, {}>, Form::{}, Form::{},\n      {}>", index_type(stage.row), moduli,
                      schedule.table_bytes / moduli, kForms.at(static_cast<size_t>(stage.entry)),
                      kForms.at(static_cast<size_t>(stage.exit)), fmt::join(calls, ",\n      "))};
}

std::string move_text(const std::optional<Move>& move, int threads) {
  if (!move) return {};
  return fmt::format(
      "  {{\n  Registers<Ring::Value, {}> origins(block, 0);\n  load<{}>(block, origins);\n"
      "  store<{}>(block, origins);\n  }}\n",
      layout_type(move->layout, threads), transfer_arguments(move->from), transfer_arguments(move->to));
}

// What a stage does for the other passes of its launch.
struct HandOver {
  bool claims_slot = false;
  bool frees_slot = false;
};

std::string stage_text(const StagePlan& stage, size_t number, const LaunchOptions& options, const HandOver& hand_over,
                       const Schedule& schedule) {
  const bool loads_shared = stage.load.buffer == Buffer::shared;
  const std::string claim = hand_over.claims_slot ? "  Passes::claim_slot(block);\n" : "";
  std::string text = loads_shared ? claim + kBarrier : "";
  if (hand_over.frees_slot) text += "  Passes::report<Passes::kPasses - 1>(block);\n";
  const auto call = [&](const std::string& codelet) {
    text += fmt::format("  {}(block, stage{});\n", codelet, number);
  };
  text += fmt::format("  Registers<Ring::{0}, {1}> stage{2}(block, {2});\n", stage.is_complex ? "Value" : "Real",
                      layout_type(stage.layout, options.threads), number);
  call(fmt::format("load<{}>", transfer_arguments(stage.load)));
  if (options.prefetch > 0 && stage.load.buffer == Buffer::source && !stage.load.has_product()) {
    call(fmt::format("prefetch_ahead<{}>", prefetch_arguments(stage.load)));
  }
  text += move_text(stage.after_load, options.threads);
  for (const std::string& codelet : operation_calls(stage, schedule)) call(codelet);
  // Each exchange reuses the memory of the one before it.
  if (loads_shared && stage.store.buffer == Buffer::shared) text += kBarrier;
  // In a product, several threads read what one of them may overwrite.
  const bool may_overwrite = stage.load.has_product() && stage.store.buffer != Buffer::shared;
  if (!loads_shared && (hand_over.claims_slot || may_overwrite)) text += claim + kBarrier;
  call(fmt::format("store<{}>", transfer_arguments(stage.store)));
  return text + move_text(stage.after_store, options.threads);
}

std::string pass_text(const LaunchPlan& launch, size_t number, const Schedule& schedule) {
  const std::vector<StagePlan>& stages = launch.passes[number].stages;
  const bool has_ring = launch.slot_bytes > 0;
  const bool is_last = number + 1 == launch.passes.size();
  std::string text = fmt::format("WB_INLINE void pass{}(const Block<Ring>& block) {{\n", number);
  for (size_t s = 0; s < stages.size(); ++s) {
    const HandOver hand_over{has_ring && number == 0 && s + 1 == stages.size(), has_ring && is_last && s == 1};
    text += (s == 0 ? "" : "\n") + stage_text(stages[s], s, launch.options, hand_over, schedule);
  }
  if (!is_last || (has_ring && stages.size() == 1))
    text += fmt::format("{}  Passes::report<{}>(block);\n", kBarrier, number);
  return text + "}\n\n";
}

std::string constants_text(const Problem& problem, const LaunchPlan& launch) {
  std::set<int> radices;
  std::string text;
  for (const PassPlan& pass : launch.passes) {
    for (const StagePlan& stage : pass.stages) {
      for (const Operation& operation : stage.operations) {
        const int radix = stage.layout.radix;
        if (operation.kind == Operation::Kind::dft && radices.insert(radix).second) text += roots_definition(radix);
        if (operation.kind == Operation::Kind::base) text += signs_definition(problem, operation.axis);
      }
    }
  }
  return text;
}

std::string passes_type(const LaunchPlan& launch) {
  std::string text = fmt::format("using Passes = Joined<{}", launch.ticket_byte);
  for (const PassPlan& pass : launch.passes) text += fmt::format(", {}", pass.tiles);
  return text + ">;\n";
}

std::string kernel_body(const LaunchPlan& launch) {
  if (!launch.is_joined()) return "  pass0({arguments, Ring{}, block_index(), 0, 0});\n";
  std::string text = fmt::format(
      "  const Turn turn = Passes::take_turn(arguments);\n"
      "  const Block<Ring> block{{arguments, Ring{{}}, turn.group, turn.tile, {}}};\n",
      launch.slot_bytes > 0 ? "turn.group % arguments.slots" : "0");
  for (size_t p = 0; p < launch.passes.size(); ++p) text += fmt::format("  if (turn.pass == {0}) pass{0}(block);\n", p);
  return text;
}

}  // namespace

std::string emit_kernel(const Schedule& schedule, const LaunchPlan& launch) {
  std::string text = fmt::format("#include \"codelets/{}.hpp\"\n\nusing namespace wb;\nusing Ring = {};\n{}\n",
                                 schedule.field ? "field_kernel" : "kernel", ring_type(schedule),
                                 launch.is_joined() ? passes_type(launch) : "");
  if (!schedule.field) text += constants_text(schedule.problem, launch);
  for (size_t p = 0; p < launch.passes.size(); ++p) text += pass_text(launch, p, schedule);
  return text + fmt::format("WB_KERNEL({}, {}, Arguments) {{\n{}}}\n", launch.options.threads, launch.options.blocks,
                            kernel_body(launch));
}

}  // namespace wingbeat::engine
