// Mappings to and from text. Users store this text, so its words never change.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <span>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/mapping/mapping.hpp"

namespace wingbeat::engine {
namespace {

constexpr int kMaxDepth = 3;  // An axis, a real factor, a convolution.
constexpr std::string_view kBoundarySigns = "*+|~";
constexpr std::array<std::string_view, 3> kTwiddleNames{"powers", "table", "recurrence"};
constexpr std::array<std::string_view, 3> kCoreNames{"folded", "scalar", "tensor"};
constexpr std::array<std::string_view, 3> kSharedNames{"padded", "linear", "swizzled"};
constexpr std::array<std::string_view, 2> kHandOffNames{"barrier", "flag"};
constexpr std::array<std::string_view, 3> kCrossNames{"folded", "store", "load"};
constexpr std::array<std::string_view, 2> kMultiplyNames{"four", "gauss"};
constexpr std::array<std::string_view, 6> kArithmeticNames{"", "shoup", "montgomery", "barrett", "fp64", "goldilocks"};
constexpr std::array<std::string_view, 13> kNodeNames{
    "", "copy", "", "real", "bluestein", "rader", "low", "base", "dense", "tensor", "bitrev", "cufftdx", "convolve"};

bool has_inner(const Node& node) {
  return node.is_convolution() || node.kind == Node::Kind::real || node.kind == Node::Kind::cufftdx;
}

bool has_size(const Node& node) {
  return has_inner(node) ? node.is_convolution() && node.kind != Node::Kind::mirror
                         : node.kind != Node::Kind::copy && node.kind != Node::Kind::bitrev;
}

template <class Options>
struct NumberOption {
  std::string_view name;
  int Options::*field;
};

constexpr std::array<NumberOption<PassOptions>, 3> kPassNumbers{{
    {"columns", &PassOptions::columns},
    {"vector", &PassOptions::vector},
    {"split", &PassOptions::split},
}};
constexpr std::array<NumberOption<LaunchOptions>, 7> kLaunchNumbers{{
    {"threads", &LaunchOptions::threads},
    {"blocks", &LaunchOptions::blocks},
    {"prefetch", &LaunchOptions::prefetch},
    {"lag", &LaunchOptions::lag},
    {"ring", &LaunchOptions::fifo},
    {"teams", &LaunchOptions::teams},
    {"tiles", &LaunchOptions::tiles},
}};

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {
    for (char& c : text_) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }

  Mapping mapping() {
    Mapping mapping{formula(0)};
    const std::vector<Boundary> cuts = cuts_of(mapping.formula);
    mapping.passes.resize(cuts.size() + 1);
    mapping.launches.resize(std::count(cuts.begin(), cuts.end(), Boundary::memory) + 1);
    std::set<std::string> seen;
    for (skip_spaces(); at_ < text_.size(); skip_spaces()) {
      const std::string name = word("an option");
      if (!seen.insert(name).second) reject("the mapping gives {}= twice", name);
      expect('=');
      option(name, mapping);
    }
    if (mapping.launches[0].threads == 0) reject("the mapping needs threads=, with a count of 1 or more");
    return mapping;
  }

 private:
  Formula formula(int depth) {
    if (depth > kMaxDepth) reject("the mapping's brackets nest too deeply");
    Formula nodes{node(depth)};
    for (skip_spaces(); at_ < text_.size() && kBoundarySigns.find(text_[at_]) != std::string::npos; skip_spaces()) {
      const auto before = static_cast<Boundary>(kBoundarySigns.find(text_[at_++]));
      nodes.push_back(node(depth));
      nodes.back().before = before;
    }
    return nodes;
  }

  Node node(int depth) {
    if (accept('[')) return {Node::Kind::axis, 0, closed_by(']', depth)};
    if (at_ < text_.size() && text_[at_] >= '0' && text_[at_] <= '9') return {Node::Kind::radix, number<int64_t>()};
    const std::string name = word("a radix, '[' or the name of a step");
    const auto* const found = std::find(kNodeNames.begin(), kNodeNames.end(), name);
    if (found == kNodeNames.end()) reject("the mapping has an unknown step '{}'", name);
    Node parsed{static_cast<Node::Kind>(found - kNodeNames.begin())};
    if (has_size(parsed)) parsed.size = number<int64_t>();
    if (!has_inner(parsed)) return parsed;
    expect('(');
    parsed.inner = closed_by(')', depth);
    return parsed;
  }

  Formula closed_by(char bracket, int depth) {
    Formula inner = formula(depth + 1);
    expect(bracket);
    return inner;
  }

  void option(const std::string& name, Mapping& mapping) {
    const auto read_number = [this] { return number<int>(); };
    for (const auto& known : kPassNumbers) {
      if (known.name == name) return fill(name, "pass", mapping.passes, known.field, read_number);
    }
    for (const auto& known : kLaunchNumbers) {
      if (known.name == name) return fill(name, "launch", mapping.launches, known.field, read_number);
    }
    if (name == "twiddles") {
      fill(name, "pass", mapping.passes, &PassOptions::twiddles, [&] { return choice<Twiddles>(name, kTwiddleNames); });
    } else if (name == "core") {
      fill(name, "pass", mapping.passes, &PassOptions::core, [&] { return choice<UnitCore>(name, kCoreNames); });
    } else if (name == "shared") {
      fill(name, "pass", mapping.passes, &PassOptions::shared,
           [&] { return choice<SharedLayout>(name, kSharedNames); });
    } else if (name == "handoff") {
      fill(name, "launch", mapping.launches, &LaunchOptions::handoff,
           [&] { return choice<HandOff>(name, kHandOffNames); });
    } else if (name == "cross") {
      mapping.cross = choice<Cross>(name, kCrossNames);
    } else if (name == "multiply") {
      mapping.multiply = choice<Multiply>(name, kMultiplyNames);
    } else if (name == "arithmetic") {
      mapping.arithmetic = choice<Arithmetic>(name, kArithmeticNames);
    } else {
      reject("the mapping has an unknown option '{}'", name);
    }
  }

  // An empty name stands for a value that cannot be written.
  template <class Enum>
  Enum choice(std::string_view option, std::span<const std::string_view> names) {
    skip_spaces();
    const size_t start = at_;
    at_ = std::min(text_.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789", at_), text_.size());
    const auto written = names.subspan(names[0].empty() ? 1 : 0);
    const auto found = std::find(written.begin(), written.end(), text_.substr(start, at_ - start));
    if (found == written.end()) {
      reject("{}= takes {} or {}", option, fmt::join(written.first(written.size() - 1), ", "), written.back());
    }
    return static_cast<Enum>(&*found - names.data());
  }

  template <class Options, class Value, class Read>
  void fill(std::string_view name, std::string_view unit, std::vector<Options>& all, Value Options::*field, Read read) {
    std::vector<Value> values{read()};
    while (accept(',')) values.push_back(read());
    if (values.size() != 1 && values.size() != all.size()) {
      reject("{}= has {} values; give one, or one for each {} ({})", name, values.size(), unit, all.size());
    }
    for (size_t i = 0; i < all.size(); ++i) all[i].*field = values[i % values.size()];
  }

  template <class Int>
  Int number() {
    skip_spaces();
    Int value = 0;
    const auto [stop, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc{} || value < 0) expected("a whole number in range");
    at_ = stop - text_.data();
    return value;
  }

  std::string word(std::string_view what) {
    skip_spaces();
    const size_t start = at_;
    while (at_ < text_.size() && text_[at_] >= 'a' && text_[at_] <= 'z') ++at_;
    if (at_ == start) expected(what);
    return text_.substr(start, at_ - start);
  }

  bool accept(char sign) {
    skip_spaces();
    if (at_ == text_.size() || text_[at_] != sign) return false;
    ++at_;
    return true;
  }

  void expect(char sign) {
    if (!accept(sign)) expected(fmt::format("'{}'", sign));
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  [[noreturn]] void expected(std::string_view what) const {
    reject("expected {} at character {} of the mapping", what, at_ + 1);
  }

  std::string text_;
  size_t at_ = 0;
};

// Nothing if every value is the default, and one value if they are all alike.
template <class Options, class Value, class Print>
std::string option_text(std::string_view name, const std::vector<Options>& all, Value Options::*field, Print print) {
  const bool alike = std::all_of(all.begin(), all.end(), [&](const Options& o) { return o.*field == all[0].*field; });
  if (all.empty() || (alike && all[0].*field == Options{}.*field)) return {};
  std::string text = fmt::format(" {}={}", name, print(all[0].*field));
  for (size_t i = 1; !alike && i < all.size(); ++i) text += fmt::format(",{}", print(all[i].*field));
  return text;
}

auto name_among(std::span<const std::string_view> names) {
  return [names](auto value) { return names[static_cast<size_t>(value)]; };
}

std::string node_text(const Node& node) {
  if (node.kind == Node::Kind::axis) return fmt::format("[{}]", to_text(node.inner));
  std::string text(kNodeNames.at(static_cast<size_t>(node.kind)));
  if (has_size(node)) text += fmt::format("{}", node.size);
  return node.inner.empty() ? text : fmt::format("{}({})", text, to_text(node.inner));
}

}  // namespace

Mapping parse_mapping(std::string_view text) {
  if (text.size() > kMaxMappingBytes)
    reject("the mapping is longer than {} bytes, which is the limit", kMaxMappingBytes);
  return Parser(text).mapping();
}

std::string_view name_of(Arithmetic arithmetic) { return kArithmeticNames.at(static_cast<size_t>(arithmetic)); }

std::string to_text(const Formula& formula) {
  std::string text;
  for (const Node& node : formula) {
    if (!text.empty()) text += kBoundarySigns[static_cast<size_t>(node.before)];
    text += node_text(node);
  }
  return text;
}

std::string to_text(const Mapping& mapping) {
  const auto as_is = [](int value) { return value; };
  std::string text = to_text(mapping.formula);
  for (const auto& option : kPassNumbers) text += option_text(option.name, mapping.passes, option.field, as_is);
  text += option_text("twiddles", mapping.passes, &PassOptions::twiddles, name_among(kTwiddleNames));
  text += option_text("core", mapping.passes, &PassOptions::core, name_among(kCoreNames));
  text += option_text("shared", mapping.passes, &PassOptions::shared, name_among(kSharedNames));
  for (const auto& option : kLaunchNumbers) text += option_text(option.name, mapping.launches, option.field, as_is);
  text += option_text("handoff", mapping.launches, &LaunchOptions::handoff, name_among(kHandOffNames));
  if (mapping.cross != Cross::folded) text += fmt::format(" cross={}", name_among(kCrossNames)(mapping.cross));
  if (mapping.multiply != Multiply::four)
    text += fmt::format(" multiply={}", name_among(kMultiplyNames)(mapping.multiply));
  if (mapping.arithmetic != Arithmetic::unspecified) text += fmt::format(" arithmetic={}", name_of(mapping.arithmetic));
  return text;
}

}  // namespace wingbeat::engine
