#include "engine/emit/emit.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/emit/callers_code.hpp"
#include "engine/emit/constants.hpp"
#include "engine/emit/counting.hpp"
#include "engine/emit/design_points.hpp"
#include "engine/emit/ends.hpp"
#include "engine/emit/includes.hpp"
#include "engine/emit/operations.hpp"
#include "engine/emit/rings.hpp"
#include "engine/emit/types.hpp"

namespace wingbeat::engine {
namespace {

std::string move_text(const std::optional<Move>& move, int threads, const Schedule& schedule, bool measures = false) {
  if (!move) return {};
  return fmt::format(
      "  {{\n  Registers<Ring::Value, {}> firsts(block, 0);\n{}  load<{}>(block, firsts);\n"
      "  {}(block, firsts);\n  }}\n",
      layout_type(move->layout, threads), live_text(schedule, move->from, "firsts"), transfer_arguments(move->from),
      measures ? measuring_call(move->to) : fmt::format("store<{}>", transfer_arguments(move->to)));
}

std::string sync_text(const Syncs& syncs, const LaunchPlan& launch, size_t pass, int team = 0) {
  constexpr std::array<std::string_view, 14> kCalls{"barrier()",
                                                    "Passes::claim_slot(block)",
                                                    "Passes::report(block, {0})",
                                                    "Teams::gather<{1}>()",
                                                    "Teams::receive<{1}>(block)",
                                                    "Teams::release<{1}>(block)",
                                                    "Teams::reserve<{1}>(block)",
                                                    "Teams::send<{1}>(block)",
                                                    "cluster().open_gates(block)",
                                                    "cluster().claim_inboxes(block, {0})",
                                                    "cluster().await_inbox(block, {0}, {2}, {3}, {4})",
                                                    "cluster().free_inbox(block, {0})",
                                                    "preload(block.arguments)",
                                                    "await_copies()"};
  const auto& [extent, columns, bytes] = launch.passes[pass].inbox;
  std::string text;
  for (const Sync sync : syncs) {
    const std::string_view call = kCalls.at(static_cast<size_t>(sync));
    text += "  " + fmt::format(fmt::runtime(call), pass, team, extent, columns, bytes) + ";\n";
  }
  return text;
}

std::vector<std::string> prefetch_calls(const StagePlan& stage, const LaunchPlan& launch) {
  std::vector<std::string> calls;
  if (stage.prefetch == Prefetch::tile)
    calls.push_back(fmt::format("prefetch_tile<{}>", prefetch_arguments(stage.load)));
  if (stage.prefetch == Prefetch::stretch)
    calls.push_back(fmt::format("prefetch_stretch<{}>", stretch_arguments(stage.load, launch.stretch_bytes)));
  if (stage.filter_prefetch)
    calls.push_back(fmt::format("prefetch_filter<{}>", filter_prefetch_arguments(*stage.filter_prefetch)));
  return calls;
}

std::string stage_text(const Schedule& schedule, const LaunchPlan& launch, size_t pass, size_t number) {
  const StagePlan& stage = launch.passes[pass].stages[number];
  const int threads = launch.team_threads();
  const std::string registers = fmt::format("stage{}", number);
  const std::string live = live_text(schedule, stage.load, registers);
  std::string text;
  bool is_in_branch = false;
  const auto for_all = [&](const std::string& lines) {
    if (!lines.empty()) text += (std::exchange(is_in_branch, false) ? "  }\n" : "") + lines;
  };
  const auto call = [&](const std::string& codelet) {
    if (stage.skips_idle_threads && !std::exchange(is_in_branch, true))
      text += fmt::format("  if ({}.is_active(0)) {{\n", registers);
    text += fmt::format("{}{}(block, {});\n", is_in_branch ? "    " : "  ", codelet, registers);
  };
  const auto sync = [&](const Syncs& syncs) { for_all(sync_text(syncs, launch, pass, stage.team)); };

  sync(stage.before_load);
  text += fmt::format("  Registers<Ring::{}, {}> {}(block, {});\n{}", stage.is_complex ? "Value" : "Real",
                      layout_type(stage.layout, threads), registers, number, live);
  if (stage.load.buffer == Buffer::warp) {
    text += shuffle_text(stage.shuffle, number);
  } else if (stage.reduces_as_it_loads) {
    call(fmt::format("load_by_halves<{}, {}, {}>", moduli_type(stage, schedule), stage.intake == Intake::signed_words,
                     transfer_arguments(stage.load)));
  } else {
    const bool is_fetched = launch.waves > 0 && pass == 0 && number == 0;
    call(fmt::format("load<{}>", is_fetched ? fetched_arguments(stage.load) : transfer_arguments(stage.load)));
  }
  text += tensor_count_text(schedule, stage.load, registers);
  for (const std::string& codelet : prefetch_calls(stage, launch)) call(codelet);
  if (stage.set_aside) text += move_text(stage.set_aside, threads, schedule) + live;
  sync(stage.after_load);
  for (const std::string& codelet : operation_calls(stage, schedule)) call(codelet);
  sync(stage.before_store);
  if (stage.measures) {
    call(measuring_call(stage.store));
    text += move_text(stage.put_back, threads, schedule, true);
  }
  sync(stage.after_measuring);
  if (stage.stores && stage.store.buffer != Buffer::warp) {
    call(fmt::format("store<{}>", transfer_arguments(stage.store)));
    for_all(move_text(stage.put_back, threads, schedule));
  }
  sync(stage.after_store);
  if (stage.fetches_next) for_all("  fetch(block.next());\n");
  return is_in_branch ? text + "  }\n" : text;
}

std::string block_type(const LaunchPlan& launch) {
  if (launch.waves > 0) return "Resident";
  if (launch.strip_run == 0) return "Block<Ring>";
  return fmt::format("Block<Ring, AcrossStrips<{}, {}>>", launch.strip_run, launch.groups_per_batch_step);
}

std::string pass_text(const Schedule& schedule, const LaunchPlan& launch, size_t number) {
  const PassPlan& pass = launch.passes[number];
  std::vector<std::string> stages(pass.stages.size());
  for (size_t s = 0; s < stages.size(); ++s) stages[s] = stage_text(schedule, launch, number, s);
  if (launch.options.teams > 1) return teams_text(pass, stages);
  return fmt::format("WB_INLINE void pass{}(const {}& block) {{\n{}{}{}{}{}}}\n\n", number, block_type(launch),
                     launch.width ? fmt::format("  if ({}::excludes(block)) return;\n", bound_type(*launch.width)) : "",
                     pass.clears_peaks ? clearing_text(*last_end(launch), launch.options.threads) : "",
                     sync_text(pass.opening, launch, number), fmt::join(stages, "\n"),
                     sync_text(pass.closing, launch, number));
}

// The type through which the launch's passes or teams hand over.
std::string hand_over_type(const LaunchPlan& launch) {
  if (launch.options.teams > 1) return teams_type(launch);
  if (launch.is_clustered()) {
    return fmt::format("WB_INLINE ClusterHandOver cluster() {{ return {{{}, {}, {}}}; }}\n", launch.ticket_byte,
                       launch.options.cluster, launch.passes.size() - 1);
  }
  if (!launch.is_joined()) return {};
  std::string text = fmt::format("using Passes = Joined<{}", launch.ticket_byte);
  for (const PassPlan& pass : launch.passes) text += fmt::format(", {}", pass.tiles);
  return text + ">;\n";
}

// What a resident block is, and how it fetches a tile.
std::string resident_text(const LaunchPlan& launch) {
  const StagePlan& first = launch.passes[0].stages[0];
  return fmt::format(
      "using Words = FetchedWords<{0}, {1}>;\n"
      "using Resident = ResidentBlock<Ring, Words, {2}>;\n\n"
      "WB_INLINE void fetch(const Resident& block) {{\n"
      "  Registers<Ring::{3}, {0}> unused(block, 0);\n"
      "  if (block.has_work()) load<{4}>(block, unused);\n"
      "}}\n\n",
      layout_type(first.layout, launch.options.threads), first.load.bytes(), launch.options.cluster,
      first.is_complex ? "Value" : "Real", fetching_arguments(first.load));
}

std::string table_calls(std::string_view codelet, const std::vector<HeldTable>& tables, int threads) {
  std::string text;
  for (const auto& [byte, bytes, held_byte] : tables)
    text += fmt::format("  {}<{}, {}, {}, {}>(arguments);\n", codelet, byte, bytes, held_byte, threads);
  return text;
}

std::string passes_in_turn(const LaunchPlan& launch, std::string_view indent) {
  std::string text;
  for (size_t p = 0; p < launch.passes.size(); ++p) text += fmt::format("{}pass{}(block);\n", indent, p);
  return text;
}

std::string resident_body(const LaunchPlan& launch, const std::string& ring) {
  std::string text =
      fmt::format("  Words words = {{}};\n  Resident block(arguments, {}, words);\n  fetch(block);\n", ring);
  text += table_calls("hold_table", launch.held, launch.options.threads);
  if (!launch.held.empty()) text += "  barrier();\n";
  return text + "  WB_ROLLED\n  for (; block.has_work(); block.advance()) {\n" + passes_in_turn(launch, "    ") +
         "  }\n";
}

std::string kernel_body(const LaunchPlan& launch, const std::string& ring) {
  if (launch.options.teams > 1) return teams_body(launch, ring);
  if (launch.waves > 0) return resident_body(launch, ring);
  if (launch.is_clustered()) {
    return fmt::format("  const {3} block{{arguments, {0}, block_index() / {1}, block_index() % {1}, 0}};\n{2}", ring,
                       launch.options.cluster, passes_in_turn(launch, "  "), block_type(launch));
  }
  if (!launch.is_joined()) return fmt::format("  pass0({{arguments, {}, block_index(), 0, 0}});\n", ring);
  std::string text = fmt::format(
      "  const Turn turn = Passes::take_turn(arguments);\n"
      "  const {} block{{arguments, {}, turn.group, turn.tile, {}}};\n",
      block_type(launch), ring, launch.slot_bytes > 0 ? "turn.group % arguments.slots" : "0");
  for (size_t p = 0; p < launch.passes.size(); ++p) text += fmt::format("  if (turn.pass == {0}) pass{0}(block);\n", p);
  return text;
}

// All that the kernel's body calls.
std::string definitions(const Schedule& schedule, const LaunchPlan& launch) {
  std::string code = hand_over_type(launch) + "\n";
  if (!schedule.ring.field) code += constants_text(schedule, launch);
  if (launch.waves > 0) code += resident_text(launch);
  if (!launch.preloaded.empty()) {
    code += fmt::format("WB_INLINE void preload(const Arguments& arguments) {{\n{}}}\n\n",
                        table_calls("preload_table", launch.preloaded, launch.options.threads));
  }
  for (size_t p = 0; p < launch.passes.size(); ++p) code += pass_text(schedule, launch, p);
  return code;
}

}  // namespace

std::string emit_kernel(const Schedule& schedule, const LaunchPlan& launch) {
  std::string code = fmt::format("\nusing namespace wb;\nusing Ring = {};\n", ring_type(schedule));
  std::string body = with_counting(schedule, launch, kernel_body(launch, ring_value(schedule)));
  if (const auto& other = launch.with_vectors) {
    code +=
        fmt::format("\nnamespace with_vectors {{\n{}WB_INLINE void run(const Arguments& arguments) {{\n{}}}\n}}\n\n",
                    definitions(schedule, *other), kernel_body(*other, ring_value(schedule)));
    body.insert(0, fmt::format("  if (arguments.sizes.allowed_vector % {} == 0) return with_vectors::run(arguments);\n",
                               other->longest_vector()));
  }
  code += definitions(schedule, launch);
  code += fmt::format("WB_KERNEL({}, {}, {}) {{\n  if (!begin_work(arguments)) return;\n{}}}\n", launch.options.threads,
                      launch.least_blocks,
                      schedule.takes_fields  ? "FieldArguments"
                      : schedule.takes_sizes ? "SizedArguments"
                                             : "Arguments",
                      body);
  const std::string rows = launch.row_threads > 0 ? fmt::format("#define WB_ROW_THREADS {}\n", launch.row_threads) : "";
  const std::string opening = rows + includes_for(code, schedule.ring.field.has_value());
  return opening + callers_code(schedule, launch, opening) + code;
}

}  // namespace wingbeat::engine
