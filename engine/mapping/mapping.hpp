// The free choices in computing a problem, as a value that prints and parses. docs/mappings.md has the grammar.
//
//   [16*16+16*16] columns=16 threads=256
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/common/collect.hpp"

namespace wingbeat::engine {

// How one stage hands over to the next.
enum class Boundary {
  shared,   // `*`: the same pass.
  l2,       // `+`: the next pass of the same launch.
  memory,   // `|`: the next launch.
  warp,     // `~`: the same pass, by shuffles.
  cluster,  // `^`: the next pass of the same launch, through a cluster's shared memory.
};

inline bool is_cut(Boundary boundary) { return boundary != Boundary::shared && boundary != Boundary::warp; }

struct Node {
  enum class Kind {
    radix,
    copy,
    axis,
    real,
    bluestein,
    rader,
    low_radix,
    base,
    dense,
    tensor,
    bitrev,
    cufftdx,
    half,
    twin,
    mirror  // The inner stages, a prepared filter or the caller's code, and the same stages backwards.
  };

  Kind kind = Kind::radix;
  int64_t size = 0;  // The radix, a base's order, or the length that a convolution stands in for.
  std::vector<Node> inner;
  Boundary before = Boundary::shared;  // Meaningless on the first of its siblings.

  bool is_convolution() const { return kind == Kind::bluestein || kind == Kind::rader || kind == Kind::mirror; }
  // Whether it takes reals to a half spectrum.
  bool is_real() const { return kind == Kind::real || kind == Kind::half || kind == Kind::twin; }
  bool is_base() const { return kind == Kind::base || kind == Kind::dense || kind == Kind::tensor; }
  bool operator==(const Node&) const = default;
};

using Formula = std::vector<Node>;

enum class Twiddles { powers, table, recurrence };

// What computes a Fourier stage's unit.
enum class UnitCore { folded, scalar, tensor };

enum class SharedLayout { padded, linear, swizzled };

// How the teams of a stage pipeline tell one another that a tile is ready.
enum class HandOff { barrier, flag };

// Where the twiddle between two passes of one line is applied.
enum class Cross { folded, store, load };

// The real products in a complex one.
enum class Multiply { four, gauss };

// How a prime field multiplies.
enum class Arithmetic { unspecified, shoup, montgomery, barrett, fp64, goldilocks, mersenne };

struct PassOptions {
  int columns = 1;  // Independent lines in a tile, or with `^` in a cluster.
  int vector = 1;   // The most neighbouring elements that a thread moves at once.
  Twiddles twiddles = Twiddles::powers;
  int split = 16;  // A table of twiddles over this many KiB becomes two small ones.
  UnitCore core = UnitCore::folded;
  SharedLayout shared = SharedLayout::padded;

  bool operator==(const PassOptions&) const = default;
};

struct LaunchOptions {
  int threads = 0;
  int blocks = 1;    // Blocks that must fit an SM, which caps the registers.
  int prefetch = 0;  // How far ahead to prefetch, in percent of the blocks that the GPU holds.
  int lag = 100;     // How far a group's consumers trail its producers, in the same percent.
  int fifo = 0;      // 1 hands over through a FIFO even where the output could serve. The text spells it ring=.
  int teams = 1;     // More than one makes a stage pipeline: each team of warps owns some of the stages.
  int tiles = 1;     // How many tiles a stage pipeline's block works through.
  HandOff handoff = HandOff::barrier;
  int cluster = 1;   // The blocks in a cluster.
  int resident = 0;  // If not zero, blocks loop and fetch ahead, and the grid is this many times what the GPU holds.
  int preload = 0;   // 1 has the first blocks bring small tables into L1 while they wait for their data.

  bool operator==(const LaunchOptions&) const = default;
};

// What a mapping says of its graph, beside the formula.
struct GraphOptions {
  Arithmetic arithmetic{};
  Cross cross = Cross::folded;
  bool has_teams = false;
};

struct Mapping {
  Formula formula;
  std::vector<PassOptions> passes;
  std::vector<LaunchOptions> launches;
  Arithmetic arithmetic = Arithmetic::unspecified;
  Cross cross = Cross::folded;
  Multiply multiply = Multiply::four;
  int keep = 0;  // 1 leaves L2 to what each launch hands to the next.

  bool operator==(const Mapping&) const = default;
};

Mapping parse_mapping(std::string_view text);
std::string to_text(const Mapping& mapping);
std::string to_text(const Formula& formula);
std::string_view name_of(Arithmetic arithmetic);

// The length that a run of factors transforms.
int64_t length_of(const Formula& factors);
int64_t length_of(const Node& factor);

// The boundaries between the formula's passes, in order. A convolution's appear twice: forwards, then backwards.
std::vector<Boundary> cuts_of(const Formula& formula);

// Splits the factors at their cuts into runs. Cuts inside a factor do not count.
std::vector<Formula> runs_of(const Formula& factors);

// The same stages in the opposite order.
Formula reversed(Formula formula);

bool has_convolution(const Formula& formula);

}  // namespace wingbeat::engine
