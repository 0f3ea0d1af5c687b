#include "engine/emit/counting.hpp"

#include <fmt/format.h>

#include <vector>

#include "engine/emit/types.hpp"

namespace wingbeat::engine {

std::string live_text(const Schedule& schedule, const Access& access, std::string_view registers) {
  if (!is_counted(schedule)) return {};
  return fmt::format("  mark_live<{}>(block, {});\n", fmt::join(collect(access.live, bound_type), ",\n      "),
                     registers);
}

std::string tensor_count_text(const Schedule& schedule, const Access& load, std::string_view registers) {
  if (!is_counted(schedule) || load.links.empty() || load.links.back().kind != View::Kind::tensor_product) return {};
  return fmt::format("  count_tensor_sums<{}>(block, {});\n", load.links.back().arguments[0], registers);
}

std::string with_counting(const Schedule& schedule, const LaunchPlan& launch, const std::string& body) {
  if (!is_counted(schedule)) return body;
  return fmt::format(
      "  if (arguments.only_resets_statistics) return reset_record(arguments, {0});\n"
      "  Tally tally;\n"
      "  {{\n{1}  }}\n"
      "  add_to_record(arguments, {0}, tally);\n",
      launch.options.threads, body);
}

}  // namespace wingbeat::engine
