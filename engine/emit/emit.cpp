#include "engine/emit/emit.hpp"

#include <fmt/format.h>

#include "engine/emit/callers_code.hpp"
#include "engine/emit/constants.hpp"
#include "engine/emit/counting.hpp"
#include "engine/emit/ends.hpp"
#include "engine/emit/includes.hpp"
#include "engine/emit/operations.hpp"
#include "engine/emit/rings.hpp"
#include "engine/emit/types.hpp"

namespace wingbeat::engine {
namespace {

constexpr const char* kBarrier = "  barrier();\n";

std::string move_text(const std::optional<Move>& move, int threads, const Schedule& schedule, bool measures = false) {
  if (!move) return {};
  return fmt::format(
      "  {{\n  Registers<Ring::Value, {}> origins(block, 0);\n{}  load<{}>(block, origins);\n"
      "  {}(block, origins);\n  }}\n",
      layout_type(move->layout, threads), live_text(schedule, move->from, "origins"), transfer_arguments(move->from),
      measures ? measuring_call(move->to) : fmt::format("store<{}>", transfer_arguments(move->to)));
}

// What a stage says to the other threads, teams and blocks.
struct Waits {
  std::string before_load;
  std::string after_load;
  std::string before_store;
  std::string after_store;
};

std::string shuffle_text(const Shuffle& shuffle, size_t number) {
  std::string text = "  shuffle<" + index_type(shuffle.origin);
  for (const Shuffle::Trade& trade : shuffle.trades)
    text += fmt::format(", Trade<{}, {}>", trade.lane_bit, trade.register_bit);
  return text + fmt::format(">(block, stage{}, stage{});\n", number - 1, number);
}

std::string stage_text(const StagePlan& stage, size_t number, const LaunchPlan& launch, const Waits& waits,
                       const Schedule& schedule) {
  const int threads = launch.team_threads();
  std::string text = waits.before_load;
  const auto call = [&](const std::string& codelet) {
    text += fmt::format("  {}(block, stage{});\n", codelet, number);
  };
  text += fmt::format("  Registers<Ring::{0}, {1}> stage{2}(block, {2});\n", stage.is_complex ? "Value" : "Real",
                      layout_type(stage.layout, threads), number);
  const std::string registers = fmt::format("stage{}", number);
  const std::string live = live_text(schedule, stage.load, registers);
  text += live;
  if (stage.load.buffer == Buffer::warp) {
    text += shuffle_text(stage.shuffle, number);
  } else if (stage.reduces_as_it_loads) {
    call(fmt::format("load_by_halves<{}, {}, {}>", moduli_type(stage, schedule), stage.intake == Intake::signed_words,
                     transfer_arguments(stage.load)));
  } else {
    call(fmt::format("load<{}>", transfer_arguments(stage.load)));
  }
  text += tensor_count_text(schedule, stage.load, registers);
  // A prefetch runs the load's arithmetic again, which must not be counted.
  if (launch.options.prefetch > 0 && live.empty() && stage.load.buffer == Buffer::source &&
      (!stage.load.end || has_buffer(schedule.problem, Side::input))) {
    call(fmt::format("prefetch_ahead<{}>", prefetch_arguments(stage.load)));
  }
  text += move_text(stage.after_load, threads, schedule) + (stage.after_load ? live : "") + waits.after_load;
  for (const std::string& codelet : operation_calls(stage, schedule)) call(codelet);
  text += waits.before_store;
  if (const End* const end = stage.store.end.get();
      only_measures(stage.store) || (end != nullptr && end->slots && end->slots->is_in_tile)) {
    call(measuring_call(stage.store));
    text += move_text(stage.after_store, threads, schedule, true);
    if (only_measures(stage.store)) return text;
    text += kBarrier;
  }
  if (stage.store.buffer != Buffer::warp) call(fmt::format("store<{}>", transfer_arguments(stage.store)));
  return text + move_text(stage.after_store, threads, schedule) + waits.after_store;
}

// Whether the pass's last store may hit what another thread of the block has yet to load, if no barrier comes between.
bool may_overwrite(const StagePlan& stage, const LaunchPlan& launch, const Schedule& schedule) {
  if (stage.store.buffer == Buffer::shared || stage.store.buffer == Buffer::warp) return false;
  const bool may_be_in_place = schedule.problem.in_place || launch.source == launch.target || launch.is_joined();
  return stage.load.has_product() || (stage.load.buffer == Buffer::warp && may_be_in_place);
}

std::string pass_text(const LaunchPlan& launch, size_t number, const Schedule& schedule) {
  const std::vector<StagePlan>& stages = launch.passes[number].stages;
  const bool has_ring = launch.slot_bytes > 0;
  const bool is_last = number + 1 == launch.passes.size();
  std::string text = fmt::format("WB_INLINE void pass{}(const Block<Ring>& block) {{\n", number);
  text += clearing_text(launch.passes[number], launch.options.threads);
  bool has_exchanged = false;
  for (size_t s = 0; s < stages.size(); ++s) {
    const bool loads_shared = stages[s].load.buffer == Buffer::shared;
    const bool claims_slot = has_ring && number == 0 && s + 1 == stages.size();
    const std::string wait = std::string(claims_slot ? "  Passes::claim_slot(block);\n" : "") + kBarrier;
    Waits waits{loads_shared ? wait : ""};
    if (has_ring && is_last && loads_shared && !has_exchanged)
      waits.before_load += "  Passes::report<Passes::kPasses - 1>(block);\n";
    has_exchanged |= loads_shared;
    // Each exchange reuses the memory of the one before it.
    if (has_exchanged && stages[s].store.buffer == Buffer::shared) waits.before_store = kBarrier;
    if ((claims_slot && !loads_shared) || (!has_exchanged && may_overwrite(stages[s], launch, schedule)))
      waits.before_store = wait;
    text += (s == 0 ? "" : "\n") + stage_text(stages[s], s, launch, waits, schedule);
  }
  if (!is_last || (has_ring && !has_exchanged))
    text += fmt::format("{}  Passes::report<{}>(block);\n", kBarrier, number);
  return text + "}\n\n";
}

// A team's own buffer is reused by each exchange and each tile, so the team gathers before every access to it.
std::string teams_text(const LaunchPlan& launch, const Schedule& schedule) {
  const std::vector<StagePlan>& stages = launch.passes[0].stages;
  std::string text;
  for (size_t s = 0; s < stages.size(); ++s) {
    const StagePlan& stage = stages[s];
    const bool opens = s == 0 || stages[s - 1].team != stage.team;
    const bool closes = s + 1 == stages.size() || stages[s + 1].team != stage.team;
    const auto call = [&](std::string_view name) { return fmt::format("  Teams::{}<{}>(block);\n", name, stage.team); };
    const std::string gather = fmt::format("  Teams::gather<{}>();\n", stage.team);
    Waits waits;
    if (stage.load.buffer == Buffer::shared) waits = opens ? Waits{call("receive"), call("release")} : Waits{gather};
    if (stage.store.buffer == Buffer::shared) {
      waits.before_store = closes ? call("reserve") : gather;
      waits.after_store = closes ? call("send") : "";
    }
    text += opens ? fmt::format("WB_INLINE void team{}(const Teams::Block& block) {{\n", stage.team) : "\n";
    text += stage_text(stage, s, launch, waits, schedule) + (closes ? "}\n\n" : "");
  }
  return text;
}

// The type through which the launch's passes or teams hand over.
std::string hand_over_type(const LaunchPlan& launch) {
  if (launch.options.teams > 1) {
    const std::string shape = fmt::format("Ring, {}, {}", launch.team_threads(), launch.options.tiles);
    return launch.options.handoff == HandOff::flag
               ? fmt::format("using Teams = FlagTeams<{}, {}>;\n", shape, launch.ticket_byte)
               : fmt::format("using Teams = BarrierTeams<{}>;\n", shape);
  }
  if (!launch.is_joined()) return {};
  std::string text = fmt::format("using Passes = Joined<{}", launch.ticket_byte);
  for (const PassPlan& pass : launch.passes) text += fmt::format(", {}", pass.tiles);
  return text + ">;\n";
}

std::string kernel_body(const LaunchPlan& launch, const std::string& ring) {
  if (launch.options.teams > 1) {
    std::string text = "  Teams::start();\n";
    for (int team = 0; team < launch.options.teams; ++team) {
      text += fmt::format("  Teams::run<{0}>(arguments, {1}, [](const Teams::Block& block) {{ team{0}(block); }});\n",
                          team, ring);
    }
    return text;
  }
  if (!launch.is_joined()) return fmt::format("  pass0({{arguments, {}, block_index(), 0, 0}});\n", ring);
  std::string text = fmt::format(
      "  const Turn turn = Passes::take_turn(arguments);\n"
      "  const Block<Ring> block{{arguments, {}, turn.group, turn.tile, {}}};\n",
      ring, launch.slot_bytes > 0 ? "turn.group % arguments.slots" : "0");
  for (size_t p = 0; p < launch.passes.size(); ++p) text += fmt::format("  if (turn.pass == {0}) pass{0}(block);\n", p);
  return text;
}

}  // namespace

std::string emit_kernel(const Schedule& schedule, const LaunchPlan& launch) {
  std::string code =
      fmt::format("\nusing namespace wb;\nusing Ring = {};\n{}\n", ring_type(schedule), hand_over_type(launch));
  if (!schedule.field) code += constants_text(schedule, launch);
  for (size_t p = 0; p < launch.passes.size(); ++p) {
    code += launch.options.teams > 1 ? teams_text(launch, schedule) : pass_text(launch, p, schedule);
  }
  // Counting needs registers of its own.
  const int blocks = is_counted(schedule) ? (launch.options.blocks + 1) / 2 : launch.options.blocks;
  code += fmt::format("WB_KERNEL({}, {}, Arguments) {{\n{}}}\n", launch.options.threads, blocks,
                      with_counting(schedule, launch, kernel_body(launch, ring_value(schedule))));
  const std::string rows = launch.row_threads > 0 ? fmt::format("#define WB_ROW_THREADS {}\n", launch.row_threads) : "";
  const std::string opening = rows + includes_for(code, schedule.field.has_value());
  return opening + callers_code(schedule.problem, launch, opening) + code;
}

}  // namespace wingbeat::engine
