// What to compute, as a value that prints as one line of text.
#pragma once

#include <any>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "engine/common/scalar.hpp"
#include "engine/math/quad.hpp"

namespace wingbeat::engine {

// The options that belong to one operator. Each keeps them in a struct of its own, which nothing else has to know.
class OwnOptions {
 public:
  template <class Options>
  const Options* find() const {
    for (const Held& held : held_) {
      if (const auto* const options = std::any_cast<Options>(&held.options)) return options;
    }
    return nullptr;
  }

  // The defaults if it holds none of that type.
  template <class Options>
  const Options& get() const {
    // Never destroyed, for threads that outlive main, and not on the heap, since executing a plan allocates nothing.
    alignas(Options) static std::array<std::byte, sizeof(Options)> room;
    static const Options& defaults = *new (room.data()) Options();
    const auto* const options = find<Options>();
    return options != nullptr ? *options : defaults;
  }

  template <class Options>
  Options& edit() {
    if (find<Options>() == nullptr) held_.push_back({Options{}, &are_equal<Options>});
    return const_cast<Options&>(*find<Options>());
  }

  bool operator==(const OwnOptions& other) const {
    for (const auto* const side : {this, &other}) {
      for (const Held& held : side->held_) {
        if (!held.are_equal(*this, other)) return false;
      }
    }
    return true;
  }

 private:
  struct Held {
    std::any options;
    bool (*are_equal)(const OwnOptions&, const OwnOptions&);
  };

  template <class Options>
  static bool are_equal(const OwnOptions& a, const OwnOptions& b) {
    return a.get<Options>() == b.get<Options>();
  }

  std::vector<Held> held_;
};

class Operator;

enum class Norm { backward, ortho, forward, none };

// Strides count elements of their own side: reals where that side is real, pairs where it is complex.
struct Axis {
  int64_t length = 1;  // As in SHAPE: unpadded, and a real transform's real length.
  int64_t input_stride = 0;
  int64_t output_stride = 0;
  // What the signal and the spectrum store of it. 0 stands for all.
  int64_t samples = 0;
  int64_t modes = 0;

  int64_t stride(Side side) const { return side == Side::input ? input_stride : output_stride; }
  int64_t& stride(Side side) { return side == Side::input ? input_stride : output_stride; }
  bool operator==(const Axis&) const = default;
};

// What rides on the first load and the last store. fusion.hpp defines it.
struct Ends;

struct Fusion {
  std::shared_ptr<const Ends> ends;  // Null if nothing does.

  bool operator==(const Fusion& other) const;
};

struct Problem {
  const Operator* op = nullptr;
  Scalar type = Scalar::f32;
  Scalar compute = Scalar::f32;
  std::vector<Axis> axes;   // As SHAPE lists them. Strides are always filled in.
  std::vector<Axis> batch;  // Never empty.
  bool inverse = false;
  bool in_place = false;
  bool pad = false;
  bool centered = false;
  bool keeps_first_bins = false;    // Each axis's `modes` are its first bins, even where it has negative frequencies.
  bool conjugates = false;          // The spectrum is stored as its conjugate.
  std::array<int, 2> fields{1, 1};  // By side: how many arrays it is, all of one layout.
  Norm norm = Norm::backward;
  double scale = 1;
  bool round_each_stage = false;
  // Set only in a planning form. Whether a narrow matrix is cut into strips (generic_form.hpp) depends on its batch.
  // This reverses that decision, to give the kernels that another batch would have.
  bool swaps_strips = false;
  bool has_any_length = false;  // In a generic form: the input's and the output's lengths are launch arguments.
  Precision precision;
  Fusion fusion;
  OwnOptions own;

  bool operator==(const Problem&) const = default;
};

// Parses and validates. The axes are kept as they were written, so callers can ask for shapes.
Problem parse_problem(std::string_view text);

// Canonical text: it omits defaults, and parses back to the same value.
std::string to_text(const Problem& problem);

// The same transform in its simplest terms. The operator first rewrites its own options and drops the axes that it
// leaves unchanged. Then batch axes are sorted by falling output distance, and merged where both sides allow it. They
// keep their order where the number of a row matters.
Problem normalised(Problem problem);

// Of the values that the transform takes or gives. Load and store code may keep them as something else.
bool is_complex(const Problem& problem, Side side);
StoredType stored_type(const Problem& problem, Side side);
int64_t transform_count(const Problem& problem);

inline int field_count(const Problem& problem, Side side) { return problem.fields.at(static_cast<size_t>(side)); }
inline bool has_several_fields(const Problem& problem) { return problem.fields != Problem{}.fields; }

// The points that are transformed along an axis, after any padding.
int64_t transform_length(const Problem& problem, size_t axis);

// The elements that one side stores along an axis.
int64_t stored_extent(const Problem& problem, size_t axis, Side side);

// The bytes that one side touches, relative to the caller's pointer, which addresses index zero.
struct ByteSpan {
  int64_t first = 0;  // Below zero only with negative strides.
  int64_t size = 0;
};
ByteSpan byte_span(const Problem& problem, Side side);

// What multiplies the unnormalised transform (FFTW's definitions): the norm's factor times `scale`.
double total_scale(const Problem& problem);

}  // namespace wingbeat::engine
