#include "tests/fuzz/rules.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "engine/common/error.hpp"
#include "engine/files/refuse.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/runtime/tables.hpp"
#include "tests/support/npy_file.hpp"
#include "tests/support/operators.hpp"

namespace wingbeat::fuzz {

using namespace engine;

Workbench::Workbench() {
  std::filesystem::current_path(path());
  write("w.npy", testing::npy_file("{'descr': '|u1', 'fortran_order': False, 'shape': (16,)}", "0123456789abcdef"));
  write("h.npy", testing::npy_file("{'descr': '|i1', 'fortran_order': True, 'shape': (2, 2)}", "\1\1\1\xff"));
  write("a b.cu", "value * at.scalar<real>(0)");
  write("f.cu", "value");
}

Workbench::~Workbench() { std::filesystem::current_path(before_); }

bool accepts(const std::function<void()>& action) {
  constexpr size_t kLongestMessage = 1 << 16;
  try {
    action();
    return true;
  } catch (const std::runtime_error& refusal) {
    const auto* const error = dynamic_cast<const Error*>(&refusal);
    if (error != nullptr ? error->fault() != Fault::bad_request : typeid(refusal) != typeid(files::Refusal)) throw;
    const size_t length = std::strlen(refusal.what());
    require(length > 0 && length < kLongestMessage, "a refusal has a message that can be read");
    return false;
  }
}

void check_blueprint(const Blueprint& blueprint) {
  constexpr int64_t kLargestTablesTried = 1 << 15;
  const Schedule& schedule = blueprint.schedule;
  require(schedule.launches.size() <= kMaxLaunches, "the launches fit an execution's arrays");
  require(blueprint.workspace_bytes >= 0 && schedule.table_bytes >= 0, "sizes are not negative");
  require(std::isfinite(blueprint.predicted_seconds) && blueprint.predicted_seconds >= 0, "the prediction is a time");
  for (const LaunchPlan& launch : schedule.launches) {
    require(accepts([&] { check_block_fits(blueprint.spec, launch.options.threads, launch.shared_bytes); }),
            "each block fits the device");
  }
  for (const Grid& grid : blueprint.grids.launches) {
    require(grid.blocks > 0 && grid.blocks <= INT32_MAX, "each grid can be launched");
    require(grid.factors.size() <= kMaxFactors, "the factors fit a launch's arguments");
  }
  require(to_text(parse_mapping(blueprint.mapping)) == blueprint.mapping, "a plan's mapping is canonical");
  require(!describe(blueprint).empty(), "a plan describes itself");
  if (schedule.table_bytes <= kLargestTablesTried && !ntt_of(blueprint.form).smallest_root)
    compute_tables(blueprint.form, schedule);
}

}  // namespace wingbeat::fuzz
