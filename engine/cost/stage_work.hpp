// What one stage asks of a thread: instructions, table reads and registers, counted from its steps and views.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/passes/outline.hpp"

namespace wingbeat::engine {

struct StageWork {
  int64_t items = 1;  // For one column.
  int radix = 1;
  int vector = 1;
  int words = 2;
  int extra_registers = 0;
  // For each unit, which is `radix` values.
  double arithmetic = 0;
  double integer_additions = 0;
  double other_instructions = 0;
  double wavefronts = 0;
  double table_bytes = 0;
  double loop_turns = 0;
  int permutations = 0;
  double global_view_steps = 0;
  bool reads_tables = false;

  int64_t items_in(int64_t columns) const { return (items * columns + vector - 1) / vector; }
};

StageWork stage_work(const Graph& graph, const PassOutline& pass, size_t s, const PassOptions& options);

// How often a load or store with these definitions goes to memory for each register.
double accesses_per_register(const Graph& graph, const std::vector<Definition>& definitions);

// Arithmetic instructions in codelets/units/dft.hpp.
double dft_instructions(int64_t radix);

}  // namespace wingbeat::engine
