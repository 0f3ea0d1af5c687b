// What instrumenting adds to a kernel's source. None of it changes a schedule that is not counted.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "engine/emit/types.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

inline bool is_counted(const Schedule& schedule) { return schedule.ring.precision.is_instrumented; }

// The line that tells the ring which of the lanes of `registers` hold data.
inline std::string live_text(const Schedule& schedule, const Access& access, std::string_view registers) {
  if (!is_counted(schedule)) return {};
  return fmt::format("  mark_live<{}>(block, {});\n", fmt::join(collect(access.live, bound_type), ",\n      "),
                     registers);
}

inline std::string tensor_count_text(const Schedule& schedule, const Access& load, std::string_view registers) {
  if (!is_counted(schedule) || load.links.empty() || load.links.back().kind != View::Kind::tensor_product) return {};
  return fmt::format("  count_tensor_sums<{}>(block, {});\n", load.links.back().arguments[0], registers);
}

inline std::string with_counting(const Schedule& schedule, const LaunchPlan& launch, const std::string& body) {
  if (!is_counted(schedule)) return body;
  return fmt::format(
      "  if (arguments.only_resets_statistics) return reset_record(arguments, {0});\n"
      "  Tally tally;\n"
      "  {{\n{1}  }}\n"
      "  add_to_record(arguments, {0}, tally);\n",
      launch.options.threads, body);
}

}  // namespace wingbeat::engine
