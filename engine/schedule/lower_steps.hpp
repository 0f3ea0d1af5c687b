// A stage's steps as operations, and the tables that they read.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/passes/stage_layout.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

// One instance serves a whole pass, and adds the tables that it uses to the schedule.
class StepLowering {
 public:
  StepLowering(const Graph& graph, const PassOptions& options, Schedule& schedule)
      : graph_(graph), options_(options), schedule_(schedule) {}

  // `operand` is where a step finds its second operand: Rader's element 0, or a prepared filter.
  std::vector<Operation> lower(const StageLayout& layout, const std::vector<Step>& steps,
                               const std::optional<Access>& operand);

  TableUse use(const Table& table);

 private:
  Operation lower_step(const StageLayout& layout, const Step& step);
  Operation lower_twiddle(const StageLayout& layout, const Step& step);
  Operation lower_cross(const StageLayout& layout, const Step& step);
  Operation lower_scalar_dft(const StageLayout& layout, const Step& twiddle);
  Operation lower_filter(const StageLayout& layout, const Step& step);
  void use_roots(Table table, Operation& operation);

  const Graph& graph_;
  PassOptions options_;
  Schedule& schedule_;
  std::map<int64_t, int> table_uses_;
};

}  // namespace wingbeat::engine
