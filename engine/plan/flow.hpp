// A transform as a chain of stages over named dimensions, before anything is given a thread or an address.
//
// Stage s reads array s and writes array s + 1. It iterates over its digits, and its definitions say how each array's
// dimensions are made from them. For 256 = 16 * 16 with a batch b:
//
//   array (b, x)   stage 0: x = 16 p + q, DFT along p   array (b, p, q)   stage 1: twiddle, DFT along q, x = p + 16 q
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/plan/field.hpp"
#include "engine/plan/mapping.hpp"
#include "engine/plan/table.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

using Dim = int;
inline constexpr Dim kNoDim = -1;
inline constexpr Dim kBatchDim = 0;  // The one dimension whose extent is a launch argument.

struct Term {
  Dim dim = kNoDim;
  int64_t weight = 0;
  bool operator==(const Term&) const = default;
};

using Sum = std::vector<Term>;

// Names a struct in codelets/views, which says what it does.
struct View {
  enum class Kind {
    zero_extended,
    centered,
    permuted,
    weighted,
    real_part,
    pairs,
    mirrored,
    hermitian,
    reversed,
    evens_then_odds,
    even_extension,
    odd_extension,
    sine_part,
    alternating,
    weighted_ends,
    folded_bins,
    opposite_pairs,
    dense_product,
    tensor_product,
    spread,
    window,
    turned,
  };

  Kind kind = Kind::zero_extended;
  std::vector<int64_t> arguments;
  std::optional<Table> table;
};

inline bool is_product(View::Kind kind) {
  return kind == View::Kind::dense_product || kind == View::Kind::tensor_product;
}

// whole = parts, or whole = view(parts).
struct Definition {
  Dim whole = kNoDim;
  Sum parts;
  std::optional<View> view;
};

struct Step {
  enum class Kind { twiddle, dft, untangle, filter, pairs, base, reverse_bits, cross, cufftdx, spectrum, divide };

  Kind kind = Kind::dft;
  int sign = -1;
  Sum index;            // The twiddle's exponent, or the bin.
  Table table;          // A twiddle gives only the order of its root.
  Dim origin = kNoDim;  // For Rader's filter, the line whose element 0 was set aside.
  int first_bit = 0;    // For pairs, where the digit lies in its axis. To divide, the power of two.
  // The twiddle between passes has the exponent index * position. Either may be stored with this many bits reversed.
  Sum position;
  std::array<int, 2> reversed_bits{};
  // A prepared filter has the strides `index`, and is read as these would have stored the spectrum.
  std::vector<Definition> spectrum;
};

struct Array {
  std::vector<Dim> dims;
  bool is_complex = true;
};

struct Stage {
  Boundary before = Boundary::shared;
  std::vector<Dim> digits;
  Dim unit = kNoDim;  // The digit that sits in registers.
  bool is_complex = true;
  // Both run from the array's dimensions down to the digits.
  std::vector<Definition> read;
  std::vector<Definition> write;
  std::vector<Step> steps;
  std::vector<Dim> pinned;  // Digits that must lie within one tile.
  Dim quad = kNoDim;  // The tensor cores want this digit across four neighbouring threads, and then the last digit.
  Dim row = kNoDim;   // cuFFTDx wants this one across the first threads.
};

struct DimInfo {
  int64_t extent = 1;
  Dim ancestor = kNoDim;  // Dimensions with one ancestor are the same line, before and after its transform.
};

struct EndsSummary;

struct Flow {
  std::vector<DimInfo> dims;
  std::vector<Array> arrays;  // The first and last list the batch axes, then the problem's axes.
  std::vector<Stage> stages;
  Scalar compute = Scalar::f32;
  std::optional<Field> field;
  int64_t moduli = 1;
  Cross cross = Cross::folded;   // As seen in the forward direction.
  bool keeps_positions = false;  // Every stage stores each element where it loaded it.
  double gain = 1;               // What the stages' result must be multiplied by to give the unnormalised transform.
  std::shared_ptr<const EndsSummary> ends;
  Precision precision;
  Scalar stands_for = Scalar::f32;  // The arithmetic whose tables it splits like. An emulated float has another's.

  int64_t extent(Dim dim) const { return dims[dim].extent; }
  int twiddle_bytes() const { return field ? field->factor_bytes() : 2 * bytes_of(compute); }
};

// The complex or real transform that one axis comes down to.
struct Core {
  int64_t length = 1;
  bool is_real = false;
};
Core core_of(const Problem& problem, size_t axis);

// Inverse real and number-theoretic transforms and types III are their forward forms run backwards, and so are their
// formulas.
bool runs_backwards(const Problem& problem);

// Whether a cut axis is split at the very first load. Its first run can then share a pass or a launch with the axis
// before it, and no later pass has to transpose.
bool splits_early(const Problem& problem, size_t axis);

// Rejects a formula that does not fit the problem.
Flow make_flow(const Problem& problem, const Formula& formula, Arithmetic arithmetic, Cross cross = Cross::folded);

}  // namespace wingbeat::engine
