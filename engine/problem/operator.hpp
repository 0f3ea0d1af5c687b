// An operator's record: all that makes one kind of problem differ from another. The parser, the planner, the tuner's
// keys and the C ABI ask it. engine/operators has the records and their list.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/common/device_spec.hpp"
#include "engine/problem/options.hpp"
#include "engine/problem/problem.hpp"
#include "engine/search/space.hpp"

namespace wingbeat::engine {

struct Schedule;

inline constexpr Scalar kFloats[] = {Scalar::f16, Scalar::bf16, Scalar::f32, Scalar::f64, Scalar::f32x2, Scalar::f64x2};

inline constexpr Scalar kHardwareFloats[] = {Scalar::f16, Scalar::bf16, Scalar::f32, Scalar::f64};

// Bits for the ends of a line.
inline constexpr int kFirstEnd = 1;
inline constexpr int kLastEnd = 2;

// What holds at every size. The C ABI passes it on, so that Python can work out shapes, norms and gradients even while
// sizes are only symbols. The signal is a forward transform's input, and the spectrum its output.
struct OperatorFacts {
  std::string_view name;
  std::span<const Scalar> types = kFloats;
  // A real signal with a complex spectrum stores n/2 + 1 values along the last axis.
  bool signal_is_complex = false;
  bool spectrum_is_complex = false;
  // The norm divides by period_factor * n + period_offset for each axis. With a factor of 0 there is no norm.
  int period_factor = 1;
  int period_offset = 0;
  // The conjugate transpose: an option to toggle, or another operator. With "inverse", the norms forward and backward
  // trade places. Empty if no problem spells it.
  std::string_view adjoint = "inverse";
  // Where a side is half of a symmetric line, the ends that stand for one element while the others stand for two. The
  // adjoint weighs them accordingly. The last bin of a complex spectrum is such an end only for an even length.
  int signal_single_ends = 0;
  int spectrum_single_ends = 0;
};

// How `simplify` rearranged the axes that the caller wrote, which load and store code still counts by.
struct Rearrangement {
  bool new_batch_axis_is_slower = false;  // It is a digit of the last axis: the slower one, or else the faster.
  bool axes_are_reversed = false;         // The first axis is the fastest digit of the caller's only one.

  bool operator==(const Rearrangement&) const = default;
};

// What an operator leaves to the launch.
struct LaunchLengths {
  std::array<int64_t, 3> lengths{};  // As in wb::LaunchSizes.
  std::array<bool, 2> has_view{};    // The sides whose lengths those are.
  int64_t segments = 0;              // If not zero, each row is cut into this many, which count as rows.
};

class Operator {
 public:
  explicit Operator(const OperatorFacts& given) : facts(given) {}
  virtual ~Operator() = default;

  const OperatorFacts facts;

  // ---- Text ----
  // The record that serves these options, where one name has several.
  virtual const Operator& variant(const Options& /*options*/) const { return *this; }
  // The transform that such a variant goes by, or nothing.
  virtual std::string_view inner_name() const { return {}; }
  // Those beyond the ones that every problem takes.
  virtual std::vector<Option> options() const = 0;
  // The shape, type, batch and arithmetic have been read.
  virtual void read(const Options& options, Problem& problem) const = 0;
  // Its own options in canonical text: those that follow the type, and those that follow the common ones.
  virtual std::string leading_text(const Problem& /*problem*/) const { return {}; }
  virtual std::string trailing_text(const Problem& /*problem*/) const { return {}; }

  // ---- Checks, in this order. The shape is within its limits. ----
  virtual void check(const Problem& /*problem*/) const {}
  virtual void check_in_place(const Problem& problem) const = 0;
  virtual void check_batch(const Problem& /*problem*/) const {}

  // ---- Sides and norm ----
  virtual int64_t transform_length(const Problem& problem, size_t axis) const = 0;
  virtual int64_t extent(const Problem& problem, size_t axis, Side side) const = 0;
  virtual StoredType element(const Problem& problem, Side side) const = 0;
  virtual Quad scale(const Problem& problem) const = 0;

  // ---- Planning. From `take_key` on, the problem has been normalised. ----
  virtual Rearrangement simplify(Problem& problem) const = 0;
  // Whether the result depends on a row's number in the batch.
  virtual bool rows_differ(const Problem& /*problem*/) const { return false; }
  // Whether one kernel should serve the columns of matrices of any width, even if one for the width would be quicker.
  virtual bool takes_any_width(const Problem& /*problem*/) const { return false; }
  // Clears what no kernel depends on, and returns as text what of that the choice of a mapping depends on. Tuning files
  // hold these keys, so they never change.
  virtual std::string take_key(Problem& problem) const = 0;
  // Where kernels can take lengths as arguments, gives the problem typical ones, and returns those that it had.
  virtual std::optional<LaunchLengths> generalise(Problem& /*problem*/) const { return std::nullopt; }
  virtual SearchSpace formulas(const Problem& problem, const DeviceSpec& spec, size_t breadth) const = 0;
  // Rejects a formula that does not fit. planning.cpp binds the graph's input and output.
  virtual Graph graph(const Problem& problem, const Formula& formula, const GraphOptions& options) const = 0;
  // Fills the tables that hold its own constants. The runtime fills those of complex roots.
  virtual void write_tables(const Problem& /*problem*/, const Schedule& /*schedule*/, std::byte* /*to*/) const {}
};

// In the order of the C++ API's enumerators. engine/operators/list.hpp lists them.
std::span<const Operator* const> all_operators();

// Rejects an unknown name.
const Operator& operator_named(std::string_view name);

inline std::string_view name_of(const Operator* op) { return op->facts.name; }

}  // namespace wingbeat::engine
