// What to compute, as a value that prints as one line of text.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/math/hadamard.hpp"
#include "engine/math/natural.hpp"

namespace wingbeat::engine {

enum class Operator {
  fft,
  rfft,
  dct1,
  dct2,
  dct3,
  dct4,
  dst1,
  dst2,
  dst3,
  dst4,
  hadamard,
  subset_zeta,
  superset_zeta,
  structured,
  ntt
};
// Those from i8 on are only ever stored, by way of itype=, otype= or quantize=.
enum class Scalar { f16, bf16, f32, f64, u32, u64, u256, f32x2, f64x2, i8, u8, i16, i32, f8e4m3, f8e5m2 };
enum class Norm { backward, ortho, forward, none };
enum class Side { input, output };
enum class Order { natural, reversed };

// Strides count elements of their own side: reals where that side is real, pairs where it is complex.
struct Axis {
  int64_t length = 1;  // As in SHAPE: unpadded, and the real length for rfft.
  int64_t input_stride = 0;
  int64_t output_stride = 0;

  int64_t stride(Side side) const { return side == Side::input ? input_stride : output_stride; }
  bool operator==(const Axis&) const = default;
};

// What base= chose. It serves each axis whose length is its order times a power of two.
struct Base {
  int order = 0;                             // Zero leaves each axis its smallest built-in base.
  std::string path;                          // Empty for a built-in base.
  std::shared_ptr<const SignMatrix> matrix;  // What the file held when the text was parsed.

  bool operator==(const Base& other) const {
    return order == other.order && path == other.path &&
           (matrix && other.matrix ? *matrix == *other.matrix : matrix == other.matrix);
  }
};

struct NttOptions {
  std::vector<Natural> moduli;  // Filled in by field= too.
  bool negacyclic = false;
  int64_t extend = 1;
  Order input_order = Order::natural;
  Order output_order = Order::natural;
  std::string field;           // The preset's name, or empty.
  std::vector<Natural> roots;  // One for each modulus, or none.
  bool smallest_root = false;
  Natural coset = 1;  // This and the scale are as written, and each modulus reduces them.
  Natural scale = 1;
  bool scale_is_negative = false;
  bool input_is_signed = false;  // These words are in two's complement.
  bool filter_is_signed = false;

  Order order(Side side) const { return side == Side::input ? input_order : output_order; }
  bool operator==(const NttOptions&) const = default;
};

enum class Accuracy { low, mid, high };

struct Precision {
  Accuracy accuracy = Accuracy::mid;  // Of double words.
  int exponent_bits = 0;              // Not zero for compute=eEmM, which is held in f64.
  int mantissa_bits = 0;
  bool widths_at_launch = false;
  bool is_instrumented = false;

  bool operator==(const Precision&) const = default;
};

// One element of a caller's array.
struct StoredType {
  Scalar scalar = Scalar::f32;
  bool is_complex = false;

  int bytes() const;
  bool operator==(const StoredType&) const = default;
};

// What rides on the first load and the last store. fusion.hpp defines it.
struct Ends;

struct Fusion {
  std::shared_ptr<const Ends> ends;  // Null if nothing does.

  bool operator==(const Fusion& other) const;
};

enum class ConvolutionMode { cyclic, full, same, valid };

struct Convolution {
  std::vector<int64_t> filter;   // Its length along each axis.
  std::vector<int64_t> segment;  // The length that is transformed along each axis.
  int64_t filters = 1;
  ConvolutionMode mode = ConvolutionMode::cyclic;
  bool correlates = false;
  bool prepares = false;   // This plan turns a batch of filters into what the convolution multiplies by.
  bool is_paired = false;  // In ml-kem's ring, the first axis is the two terms of a residue, and is not transformed.

  bool operator==(const Convolution&) const = default;
};

struct Problem {
  Operator op = Operator::fft;  // For convolve, its via=.
  Scalar type = Scalar::f32;
  Scalar compute = Scalar::f32;
  std::vector<Axis> axes;   // As SHAPE lists them. Strides are always filled in.
  std::vector<Axis> batch;  // Never empty. Only the first one's length is a launch argument.
  bool inverse = false;
  bool in_place = false;
  bool pad = false;
  bool centered = false;
  Norm norm = Norm::backward;
  double scale = 1;  // An ntt has its own, an integer.
  bool round_each_stage = false;
  Base base;
  bool transposed = false;
  int64_t block = 0;                            // Of the last axis. Zero is none.
  std::vector<std::array<double, 4>> matrices;  // As written: one, or one for each stage.
  NttOptions ntt;
  Precision precision;
  Fusion fusion;
  std::optional<Convolution> convolution;

  bool operator==(const Problem&) const = default;
};

// Parses and validates. The axes are kept as they were written, so callers can ask for shapes.
Problem parse_problem(std::string_view text);

// Canonical text: it omits defaults, and parses back to the same value.
std::string to_text(const Problem& problem);

// The same transform in the form that the planner takes. Batch axes are sorted by falling output distance and merged
// where both sides allow it. Unit batch axes go, and unit axes go where they are the identity; one of each stays.
// block=B becomes a last axis of length B and one more batch axis. With several moduli or filters the batch axes keep
// their order, so that each row keeps its number. ml-kem and ml-dsa become negacyclic transforms.
Problem normalised(Problem problem);

std::string_view name_of(Operator op);
std::string_view name_of(Scalar scalar);
int bytes_of(Scalar scalar);
bool is_integer(Scalar scalar);

// Hadamard, zeta and structured: real on both sides, and without twiddles.
bool is_butterfly(Operator op);

// Of the values that the transform takes or gives. Load and store code may keep them as something else.
bool is_complex(const Problem& problem, Side side);
StoredType stored_type(const Problem& problem, Side side);

int64_t transform_count(const Problem& problem);

// The length after `pad` and extend=, or a convolution's segment.
int64_t transform_length(const Problem& problem, size_t axis);

// Elements stored along an axis, after `pad`, extend= and rfft's halving of the last axis.
int64_t stored_extent(const Problem& problem, size_t axis, Side side);

// The bytes that one side touches, relative to the caller's pointer, which addresses index zero.
struct ByteSpan {
  int64_t first = 0;  // Below zero only with negative strides.
  int64_t size = 0;
};
ByteSpan byte_span(const Problem& problem, Side side);

// What multiplies the unnormalised transform (FFTW's definitions): the norm's factor times `scale`. The extra
// weights that SciPy's orthogonal cosine and sine transforms give their end points are not part of it. For ntt
// it is 1: see ntt_scale.
double total_scale(const Problem& problem);

// The K of H_K (x) H_(2^m) along an axis, or 1 where there is no base.
int base_order(const Problem& problem, size_t axis);

// The matrix that this call applies along the slow index of an axis, after `transposed` and `inverse`.
SignMatrix base_matrix(const Problem& problem, size_t axis);

// For structured, the matrix that this call applies across each index bit of an axis, lowest first, after `inverse`.
std::vector<std::array<double, 4>> stage_matrices(const Problem& problem, size_t axis);

}  // namespace wingbeat::engine
