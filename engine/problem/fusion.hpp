// The options that ride on the first load and the last store, and the code in the middle of a round trip.
// docs/fusion.md says what they mean.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/problem/operator.hpp"

namespace wingbeat::engine {

// The path of this and of a window is empty if the caller gave its content.
struct Code {
  std::string path;
  std::string text;
  bool operator==(const Code&) const = default;
};

struct Weights {
  std::string path;
  std::vector<int64_t> shape;
  std::shared_ptr<const std::vector<double>> values;
  bool operator==(const Weights& other) const {
    return path == other.path && shape == other.shape && *values == *other.values;
  }
};

// The options that name code. The first two are by side.
inline constexpr std::array<std::string_view, 3> kCodeOptions{"load", "store", kBetweenOption};

// Content that stands in for the options' files.
struct Attachments {
  std::array<std::optional<std::string>, kCodeOptions.size()> code;
  std::shared_ptr<const std::vector<double>> window;
};

// What a normalised problem remembers of the axes that its caller wrote.
struct Numbering {
  std::array<std::vector<int64_t>, 2> shapes;  // As stored, by side.
  Rearrangement rearrangement;
  bool has_new_batch_axis = false;
  bool operator==(const Numbering&) const = default;
};

struct Ends {
  struct OneSide {
    std::optional<Code> code;
    std::optional<StoredType> type;
    bool has_buffer = true;
    bool operator==(const OneSide&) const = default;
  };

  std::array<OneSide, 2> sides;
  std::optional<Code> between;
  std::optional<Weights> window;
  Detector detector = Detector::none;
  std::optional<Scalar> quantized;
  int64_t group = 0;  // As written, or 0.
  std::optional<Numbering> numbering;

  OneSide& at(Side side) { return sides.at(static_cast<size_t>(side)); }
  const OneSide& at(Side side) const { return sides.at(static_cast<size_t>(side)); }
  // By its option's place in kCodeOptions.
  std::optional<Code>& code(size_t place) { return place < sides.size() ? sides.at(place).code : between; }
  const std::optional<Code>& code(size_t place) const { return place < sides.size() ? sides.at(place).code : between; }
  bool operator==(const Ends&) const = default;
};

Problem parse_problem(std::string_view text, const Attachments& attachments);

void read_fusion(const Options& options, const Attachments& attachments, Problem& problem);
void validate_fusion(const Problem& problem);
std::string fusion_text(const Problem& problem);

// All empty if the problem has none.
const Ends& ends_of(const Problem& problem);
Problem with_ends(Problem problem, Ends ends);

// Whether anything happens between this side's memory and the transform.
bool has_steps(const Problem& problem, Side side);
bool has_buffer(const Problem& problem, Side side);
bool has_code(const Problem& problem);

// What the side holds, where the transform by itself would have `plain`.
StoredType fused_type(const Problem& problem, Side side, StoredType plain);
// As in itype= and otype=.
std::string type_text(StoredType type);

// The `real` that the steps work in.
Scalar real_of(const Problem& problem);

// The stored shape of a side as the caller wrote it, even after normalising.
std::vector<int64_t> callers_shape(const Problem& problem, Side side);

// The groups of one transform: the output's shape, with the last axis divided by the group's size.
std::vector<int64_t> groups_shape(const Problem& problem);
int64_t scales_bytes(const Problem& problem);

// The steps of one side of a normalised problem, whose array in the graph has these dimensions.
EndSteps end_steps(const Problem& problem, Side side, const Graph& graph, std::vector<Dim> dims);

// The name under which content without a path is printed and saved, such as "load-0123456789abcdef.cu".
std::string file_name_for(const Code& code, std::string_view option);
std::string file_name_for(const Weights& window);

}  // namespace wingbeat::engine
