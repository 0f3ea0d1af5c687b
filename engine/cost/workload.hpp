// What one tile of a pass asks of an SM, counted from the graph without lowering it. The search calls this hundreds of
// times a plan, so all that does not depend on columns and threads is worked out once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/passes/tiling.hpp"

namespace wingbeat::engine {

// What one stage asks of a thread: instructions, table reads and registers, counted from its steps and views.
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
  bool awaits_peaks = false;
  double table_footprint = 0;  // The bytes of all its tables.

  int64_t items_in(int64_t columns) const { return (items * columns + vector - 1) / vector; }
};

StageWork stage_work(const Graph& graph, const PassOutline& pass, size_t s, const PassOptions& options);

// How often a load or store with these definitions goes to memory for each register.
double accesses_per_register(const Graph& graph, const std::vector<Definition>& definitions);

// Arithmetic instructions in codelets/units/dft.hpp.
double dft_instructions(int64_t radix);

// One side of a tile in global memory.
struct Traffic {
  double bytes = 0;
  double run_bytes = 0;  // The length of its contiguous pieces.
  double sectors = 0;    // 32-byte sectors and 128-byte lines, summed over the warps' requests.
  double lines = 0;
  double partial_sectors = 0;
  double scattered_lines = 0;  // The cache lines of each request beyond its first four.
  double permuted_lines = 0;   // Those, if a view permutes them,
  double gapped_lines = 0;     // and if no two elements adjoin.
};

// Instructions and wavefronts are per warp.
struct TileWork {
  double arithmetic = 0;
  double integer_additions = 0;  // A prime field's, which have a pipe of their own.
  double other_instructions = 0;
  double wavefronts = 0;
  double table_bytes = 0;  // Read from tables too large to stay in L1.
  double code_size = 0;    // Instructions that one thread runs.
  int stages = 0;
  int guarded_stages = 0;  // Some threads sit these out, so their table reads cannot start early.
  int peak_waits = 0;      // The whole block waits for its scale groups' peaks before it stores.
  double loop_turns = 0;   // Iterations of a dense product's loop. Each waits for its own loads.
  int permutations = 0;    // Rader's permutations. Each waits for its table of indices, and moves element 0 aside.
  double permuted_accesses = 0;
  double global_view_steps = 0;  // Views cost more where addresses have 64 bits.
  int64_t rounds = 0;
  int data_registers = 0;
  int64_t shared_bytes = 0;
  double table_footprint = 0;
  int fetched_registers = 0;  // What a resident block needs besides, chiefly for the next tile's words.
  int64_t inbox_bytes = 0;
};

class PassWorkload {
 public:
  PassWorkload(const Graph& graph, const PassOutline& pass, const PassOptions& options);

  const std::vector<StageWork>& stages() const { return stages_; }
  const PassOptions& options() const { return options_; }
  const PassOutline& pass() const { return pass_; }
  int64_t elements_per_column() const { return elements_per_column_; }

  TileWork work(int64_t columns, int threads) const;
  Traffic read(const Tiling& tiling) const { return traffic(read_, tiling); }
  Traffic write(const Tiling& tiling) const { return traffic(write_, tiling); }
  // Of a prepared filter, of what a round trip's code reads, or nothing.
  Traffic filter(const Tiling& tiling) const { return filter_ ? traffic(*filter_, tiling) : Traffic{}; }
  Dim nearest_read() const { return read_.digits[0].dim; }
  Dim nearest_written() const { return write_.digits[0].dim; }

 private:
  struct Extent {
    Dim dim = kNoDim;
    double bytes = 0;  // Between neighbours.
  };

  struct Port {
    std::vector<Extent> digits;  // The stage's, nearest first.
    std::vector<Extent> spans;   // The same, with the array's own dimension wherever the tile holds all of it.
    Dim unit = kNoDim;
    double element_bytes = 0;  // Of one access.
    double vector = 1;
    double rows = 1;
    double accesses_per_register = 1;
    int64_t registers_per_column = 1;
    bool is_permuted = false;
    bool is_shifted = false;  // A view moves it off sector boundaries.
  };

  Port make_port(const Stage& stage, const std::vector<Definition>& definitions, const Chain& chain, StoredType type,
                 int vector) const;
  Traffic traffic(const Port& port, const Tiling& tiling) const;

  const Graph& graph_;
  const PassOutline& pass_;
  PassOptions options_;
  std::vector<StageWork> stages_;
  int64_t elements_per_column_ = 1;
  int64_t shared_bytes_per_column_ = 0;
  int64_t inbox_bytes_per_column_ = 0;
  Port read_;
  Port write_;
  std::optional<Port> filter_;
};

}  // namespace wingbeat::engine
