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

constexpr int kMaxDepth = 4;  // A round trip, an axis, a real factor, a convolution.
constexpr std::string_view kBoundarySigns = "*+|~^";
constexpr std::array<std::string_view, 3> kTwiddleNames{"powers", "table", "recurrence"};
constexpr std::array<std::string_view, 3> kCoreNames{"folded", "scalar", "tensor"};
constexpr std::array<std::string_view, 3> kSharedNames{"padded", "linear", "swizzled"};
constexpr std::array<std::string_view, 2> kHandOffNames{"barrier", "flag"};
constexpr std::array<std::string_view, 3> kCrossNames{"folded", "store", "load"};
constexpr std::array<std::string_view, 2> kMultiplyNames{"four", "gauss"};
constexpr std::array<std::string_view, 7> kArithmeticNames{"",     "shoup",      "montgomery", "barrett",
                                                           "fp64", "goldilocks", "mersenne"};
constexpr std::array<std::string_view, 15> kNodeNames{"",       "copy",    "",     "real",  "bluestein",
                                                      "rader",  "low",     "base", "dense", "tensor",
                                                      "bitrev", "cufftdx", "half", "twin",  "convolve"};

bool has_inner(const Node& node) { return node.is_convolution() || node.is_real() || node.kind == Node::Kind::cufftdx; }

bool has_size(const Node& node) {
  return has_inner(node) ? node.is_convolution() && node.kind != Node::Kind::mirror
                         : node.kind != Node::Kind::copy && node.kind != Node::Kind::bitrev;
}

using Words = std::span<const std::string_view>;

// Calls `visit(name, holders, field, words)` for each option of a pass or a launch, in the order of canonical text. An
// option with no words takes numbers.
template <class AnyMapping, class Visit>
void for_each_listed_option(AnyMapping& mapping, Visit visit) {
  visit("columns", mapping.passes, &PassOptions::columns, Words{});
  visit("vector", mapping.passes, &PassOptions::vector, Words{});
  visit("split", mapping.passes, &PassOptions::split, Words{});
  visit("twiddles", mapping.passes, &PassOptions::twiddles, kTwiddleNames);
  visit("core", mapping.passes, &PassOptions::core, kCoreNames);
  visit("shared", mapping.passes, &PassOptions::shared, kSharedNames);
  visit("threads", mapping.launches, &LaunchOptions::threads, Words{});
  visit("blocks", mapping.launches, &LaunchOptions::blocks, Words{});
  visit("cluster", mapping.launches, &LaunchOptions::cluster, Words{});
  visit("resident", mapping.launches, &LaunchOptions::resident, Words{});
  visit("prefetch", mapping.launches, &LaunchOptions::prefetch, Words{});
  visit("preload", mapping.launches, &LaunchOptions::preload, Words{});
  visit("lag", mapping.launches, &LaunchOptions::lag, Words{});
  visit("ring", mapping.launches, &LaunchOptions::fifo, Words{});
  visit("teams", mapping.launches, &LaunchOptions::teams, Words{});
  visit("tiles", mapping.launches, &LaunchOptions::tiles, Words{});
  visit("handoff", mapping.launches, &LaunchOptions::handoff, kHandOffNames);
}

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
    bool is_listed = false;
    for_each_listed_option(mapping, [&](std::string_view known, auto& all, auto field, Words words) {
      is_listed |= known == name;
      if (known == name) fill(name, all, field, words);
    });
    if (name == "cross") {
      mapping.cross = choice<Cross>(name, kCrossNames);
    } else if (name == "keep") {
      mapping.keep = number<int>();
    } else if (name == "multiply") {
      mapping.multiply = choice<Multiply>(name, kMultiplyNames);
    } else if (name == "arithmetic") {
      mapping.arithmetic = choice<Arithmetic>(name, kArithmeticNames);
    } else if (!is_listed) {
      reject("the mapping has an unknown option '{}'", name);
    }
  }

  // An empty name stands for a value that cannot be written.
  template <class Enum>
  Enum choice(std::string_view option, Words names) {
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

  template <class Options, class Value>
  void fill(std::string_view name, std::vector<Options>& all, Value Options::*field, Words words) {
    const auto read = [&] { return words.empty() ? static_cast<Value>(number<int>()) : choice<Value>(name, words); };
    std::vector<Value> values{read()};
    while (accept(',')) values.push_back(read());
    if (values.size() != 1 && values.size() != all.size()) {
      const char* const unit = std::is_same_v<Options, PassOptions> ? "pass" : "launch";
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

std::string word_for(auto value, Words words) { return std::string(words[static_cast<size_t>(value)]); }

// Nothing if every value is the default, and one value if they are all alike.
template <class Options, class Value>
std::string option_text(std::string_view name, const std::vector<Options>& all, Value Options::*field, Words words) {
  const auto print = [&](Value value) { return words.empty() ? fmt::to_string(int(value)) : word_for(value, words); };
  const bool alike = std::all_of(all.begin(), all.end(), [&](const Options& o) { return o.*field == all[0].*field; });
  if (all.empty() || (alike && all[0].*field == Options{}.*field)) return {};
  std::string text = fmt::format(" {}={}", name, print(all[0].*field));
  for (size_t i = 1; !alike && i < all.size(); ++i) text += fmt::format(",{}", print(all[i].*field));
  return text;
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
  std::string text = to_text(mapping.formula);
  for_each_listed_option(mapping, [&](const auto&... option) { text += option_text(option...); });
  if (mapping.keep != 0) text += fmt::format(" keep={}", mapping.keep);
  if (mapping.cross != Cross::folded) text += " cross=" + word_for(mapping.cross, kCrossNames);
  if (mapping.multiply != Multiply::four) text += " multiply=" + word_for(mapping.multiply, kMultiplyNames);
  if (mapping.arithmetic != Arithmetic::unspecified) text += fmt::format(" arithmetic={}", name_of(mapping.arithmetic));
  return text;
}

}  // namespace wingbeat::engine
