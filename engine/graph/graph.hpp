// An algorithm as stages that read and write arrays, before anything is given a thread or an address. It carries what
// the layers below need as plain facts, and nothing that says which operator it came from.
//
// A stage iterates over its digits, and its definitions say how each array's dimensions are made from them. For
// 256 = 16 * 16 with a batch b:
//
//   input (b, x)   stage 0: x = 16 p + q, DFT along p   (b, p, q)   stage 1: twiddle, DFT along q, x = p + 16 q output
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codelets/views/kinds.hpp"
#include "engine/common/scalar.hpp"
#include "engine/graph/table.hpp"
#include "engine/mapping/mapping.hpp"
#include "engine/math/quad.hpp"

namespace wingbeat::engine {

// All that a kernel knows of its primes, so that the primes of one class share kernels.
struct Field {
  Arithmetic arithmetic = Arithmetic::shoup;
  Scalar word = Scalar::u64;     // Narrower than the data when the primes allow it.
  int headroom = 1;              // How many times the largest prime fits a word, up to 16. 1 keeps every value reduced.
  int64_t moduli = 1;            // The rows of the batch take them in turn.
  bool has_small_prime = false;  // One under 2^32, for 64-bit data.
  bool takes_signed_words = false;

  // Whether Shoup's quotient may skip its low partial products. Results then reach 4p, which needs headroom.
  bool is_rough() const { return arithmetic == Arithmetic::shoup && word == Scalar::u64 && headroom >= 8; }
  // Of a table's entry. Shoup's has a quotient, and a point two coordinates.
  int factor_bytes() const {
    return bytes_of(word) * (arithmetic == Arithmetic::shoup || arithmetic == Arithmetic::mersenne ? 2 : 1);
  }
};

// The arithmetic that a graph's stages compute in. Each choice names a type in codelets/rings or codelets/fields.
struct Ring {
  Scalar compute = Scalar::f32;
  Scalar data = Scalar::f32;  // The caller's type.
  bool is_complex = false;
  bool rounds_each_stage = false;  // To the caller's type.
  Precision precision;
  Scalar imitates = Scalar::f32;  // The hardware format that an emulated float must be able to match bit for bit.
  std::optional<Field> field;

  int64_t moduli() const { return field ? field->moduli : 1; }
  int twiddle_bytes() const { return field ? field->factor_bytes() : 2 * bytes_of(compute); }

  // Whether a DFT of this radix shifts instead of multiplying (codelets/units/shift_dft.hpp). Under radix 8, that costs
  // more than it saves.
  bool has_shift_unit(int64_t radix) const {
    return field && field->arithmetic == Arithmetic::goldilocks && field->moduli == 1 &&
           (radix == 8 || radix == 16 || radix == 32);
  }
};

// Weighted sums of dimensions. Addresses, twiddle exponents and the digits of an index are all such sums.
using Dim = int;
inline constexpr Dim kNoDim = -1;
inline constexpr Dim kBatchDim = 0;  // The slowest axis of the batch.
inline constexpr Dim kStripDim = 1;  // If the batch has strips, the columns of one.

struct Term {
  Dim dim = kNoDim;
  int64_t weight = 0;

  bool operator==(const Term&) const = default;
};

using Sum = std::vector<Term>;

inline bool has_term(const Sum& sum, Dim dim) { return std::ranges::count(sum, dim, &Term::dim) > 0; }

inline void add_scaled(Sum& sum, const Sum& more, int64_t weight) {
  for (const Term& term : more) sum.push_back({term.dim, term.weight * weight});
}

// Replaces `whole` by its parts, and returns the weight that it had, or 0 if the sum lacks it.
inline int64_t substitute(Sum& sum, Dim whole, const Sum& parts) {
  const auto found = std::find_if(sum.begin(), sum.end(), [&](const Term& term) { return term.dim == whole; });
  if (found == sum.end()) return 0;
  const int64_t weight = found->weight;
  sum.erase(found);
  add_scaled(sum, parts, weight);
  return weight;
}

// What happens between a caller's array and the transform: conversion, a window, the caller's code, quantisation.
enum class Detector { none, magnitude, power };

// The option that names a side's code, which is also the name of its function.
inline std::string_view code_option(Side side) { return side == Side::input ? "load" : "store"; }

inline constexpr std::string_view kBetweenOption = "between";

struct EndSteps {
  Side side = Side::input;
  Scalar real = Scalar::f32;  // What the steps compute in.
  bool has_buffer = true;     // Otherwise the code does its own accesses.
  std::shared_ptr<const std::string> code;
  bool code_takes_complex = false;
  int64_t window_values = 0;
  Detector detector = Detector::none;
  std::optional<Scalar> quantized;

  // The size of a scale group: neighbours along the last axis that share a peak. 0 if no step needs peaks.
  int64_t scale_group = 0;
  int64_t scale_groups_per_batch_step = 0;

  // The caller's numbering of the elements, as sums of the array's dimensions.
  std::vector<int64_t> shape;
  Sum row;
  std::vector<Sum> positions;
};

// An element's row-major index in an array of this shape.
inline Sum flat_index(const std::vector<Sum>& positions, const std::vector<int64_t>& shape) {
  Sum sum;
  int64_t weight = 1;
  for (size_t axis = shape.size(); axis-- > 0; weight *= shape[axis]) add_scaled(sum, positions[axis], weight);
  return sum;
}
inline Sum flat_index(const EndSteps& steps) { return flat_index(steps.positions, steps.shape); }

// The caller's code in the middle of a graph, which maps the values of all fields at each point.
struct Between {
  EndSteps steps;               // Its code and its numbering, which here is in the digits of its stage.
  std::array<int, 2> fields{};  // Those that it takes, and those that it gives.
  bool is_paired = false;       // Each register holds two reals, and the numbering is the first one's.
  bool reads_arrays = false;    // The cost model then expects a real for each point, as it does a filter's bin.
  Quad scale = 1;               // Multiplies the values before the code sees them.
};

struct DimInfo {
  int64_t extent = 1;
  Dim ancestor = kNoDim;     // Dimensions with one ancestor are the same line, before and after its transform.
  bool is_argument = false;  // The extent is given at launch, and `extent` is only the figure to plan for.
};

// Names a struct in codelets/views, which says what it does.
struct View {
  using Kind = wb::ViewKind;

  Kind kind = Kind::zero_extended;
  std::vector<int64_t> arguments;
  std::optional<Table> table;
};

inline bool is_product(View::Kind kind) {
  return kind == View::Kind::dense_product || kind == View::Kind::tensor_product;
}

// whole = parts, or whole = view(parts). With no whole, its one part is a digit along which the values only repeat.
struct Definition {
  Dim whole = kNoDim;
  Sum parts;
  std::optional<View> view;

  bool repeats() const { return whole == kNoDim; }
};

// Whether it only multiplies each element by a root of unity.
inline bool is_twist(const Definition& definition) {
  return definition.view && definition.view->table && definition.view->table->kind == Table::Kind::roots;
}

// Replaces each whole in the sum by its parts, whatever view lies between them.
inline Sum in_digits(Sum sum, std::span<const Definition> definitions) {
  for (const Definition& definition : definitions) substitute(sum, definition.whole, definition.parts);
  return sum;
}

// What a `pairs` step does to the values u and v whose indices differ in one bit. v's has that bit set.
enum class PairRule { sum_and_difference, add_u_to_v, add_v_to_u, matrix };

struct Step {
  enum class Kind {
    twiddle,
    dft,
    untangle,
    separate,
    filter,
    pairs,
    base,
    reverse_bits,
    cross,
    cufftdx,
    spectrum,
    between,
    divide,
    layers
  };

  Kind kind = Kind::dft;
  int sign = -1;
  Sum index;               // A twiddle's exponent, or the bin or point that any other step is at.
  Table table;             // For a twiddle, this names only the root. Lowering chooses the entries.
  Dim set_aside = kNoDim;  // For Rader's filter, the line whose element 0 bypasses the convolution.
  int first_bit = 0;       // For pairs and layers, the digit's lowest bit in its axis. For divide, the divisor's log2.
  PairRule rule = PairRule::sum_and_difference;
  size_t operand = 0;  // For spectrum, which of the stage's reads it multiplies by.

  // A cross step's exponent is index * position. Each of the two may be bit-reversed over this many bits.
  Sum position;
  std::array<int, 2> reversed_bits{};
};

// An array that the caller binds.
struct Binding {
  StoredType type;
  Sum strides;                            // In scalars.
  std::shared_ptr<const EndSteps> steps;  // Null if there are none.
  bool differs_by_row = false;            // For an array with no batch axes: each row of the batch picks a copy of it.
};

using ArrayId = size_t;

struct Array {
  std::vector<Dim> dims;
  bool is_complex = true;  // As the stages see it.
  std::string_view name;   // An intermediate has no name and no binding.
  std::optional<Binding> binding;

  Sum all_dims() const {
    return collect(dims, [](Dim dim) { return Term{dim, 1}; });
  }
  const EndSteps* steps() const { return binding ? binding->steps.get() : nullptr; }
  bool is_complex_in_memory() const { return binding ? binding->type.is_complex : is_complex; }
};

// A stage's read or write of one array. The definitions run from the array's dimensions down to the stage's digits.
struct Transfer {
  ArrayId array = 0;
  std::vector<Definition> definitions;

  // The first definition that is a view of this kind, or null.
  const Definition* find_view(View::Kind kind) const {
    for (const Definition& definition : definitions) {
      if (definition.view && definition.view->kind == kind) return &definition;
    }
    return nullptr;
  }
};

struct Stage {
  Boundary before = Boundary::shared;
  std::vector<Dim> digits;
  Dim unit = kNoDim;  // The digit that sits in registers.
  bool is_complex = true;
  // The first read and the first write are the values being transformed. Any others are operands of its steps.
  std::vector<Transfer> reads = std::vector<Transfer>(1);
  std::vector<Transfer> writes = std::vector<Transfer>(1);
  std::vector<Step> steps;
  std::vector<Dim> pinned;  // Digits that must lie within one tile.
  Dim fields = kNoDim;      // A second digit that sits in registers.
  Dim quad = kNoDim;  // The tensor cores want this digit across four neighbouring threads, and then the last digit.
  Dim row = kNoDim;   // cuFFTDx needs this digit to vary fastest across the threads.

  Transfer& read() { return reads.front(); }
  Transfer& write() { return writes.front(); }
  const Transfer& read() const { return reads.front(); }
  const Transfer& write() const { return writes.front(); }
  // The prepared filter that it multiplies by, or null.
  const Transfer* filter() const { return reads.size() > 1 ? &reads[1] : nullptr; }
};

// How large values can get on the way, which decides where narrow types are scaled.
enum class Growth {
  unknown,
  sums,     // Each intermediate is a signed sum of inputs, and also a signed average of results.
  spectra,  // The same with roots of unity for signs. An inner convolution's spectrum may be larger.
};

// Which sizes of the caller's arrays are launch arguments. engine/operators/generic_form.hpp explains them.
struct LaunchShape {
  int row_axes = 0;  // How many axes kBatchDim stands for. With 0, its distances are constants.
  bool has_strips = false;
  bool has_ragged_strips = false;  // Their rows, or the last one's end, may lie anywhere within a wide access.
  bool has_any_width = false;      // They may be ragged or not, and most of the last may be empty.
  bool has_strip_vectors = true;   // Whether a thread may move several of their columns together.
  bool has_segments = false;
  std::array<int64_t, 2> pitches{};  // For each side that has one, the figure that its strides are written with.
};

struct Graph {
  std::vector<DimInfo> dims;
  std::vector<Array> arrays;
  std::vector<Stage> stages;
  ArrayId input = 0;  // The input's and the output's dimensions are the batch axes, then that side's own.
  ArrayId output = 0;
  size_t batch_axes = 1;
  LaunchShape launch;
  // For each side, the last batch axis, which counts a round trip's fields. The caller binds each field as an array of
  // its own. The two dimensions have one ancestor.
  std::array<Dim, 2> fields{kNoDim, kNoDim};
  std::optional<Between> between;

  Ring ring;
  Growth growth = Growth::unknown;
  Quad gain = 1;                 // What the stages' result must be multiplied by to give the unnormalised transform.
  bool is_in_place = false;      // The input and the output start at one address.
  bool runs_rows_on = true;      // Whether a pass's columns may continue from one row into the next.
  bool keeps_positions = false;  // Every stage stores each element where it loaded it.

  // Constants for the source. The search prices hundreds of graphs without them, so they are made on demand, from a
  // problem that must still exist. `keeps` holds that problem alive where nothing else does.
  std::shared_ptr<const void> keeps;
  std::function<std::vector<uint64_t>(size_t axis)> base_rows;  // A bit for each negative entry.
  std::function<int(const Table& unit_roots)> root_shift;       // The root is 2 to this power.

  int64_t extent(Dim dim) const { return dims[dim].extent; }
  bool is_argument(Dim dim) const { return dim >= 0 && dims[dim].is_argument; }
  bool counts_fields(Dim dim) const { return dim == fields[0] || dim == fields[1]; }
  // How many fields each thread of the stage holds.
  int fields_held(const Stage& stage) const {
    return stage.fields == kNoDim ? 1 : static_cast<int>(extent(stage.fields));
  }
  bool takes_vector(Dim dim) const { return !is_argument(dim) && (launch.has_strip_vectors || dim != kStripDim); }
  const Array& read_by(size_t stage) const { return arrays[stages[stage].read().array]; }
  const Array& written_by(size_t stage) const { return arrays[stages[stage].write().array]; }
};

// The type that holds the first stage's values exactly, for a product on the tensor cores. Load steps may widen them.
inline Scalar tensor_operand(const Graph& graph) {
  return graph.arrays[graph.input].steps() != nullptr ? graph.ring.compute : graph.ring.data;
}

}  // namespace wingbeat::engine
