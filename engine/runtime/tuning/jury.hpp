#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/mapping/mapping.hpp"
#include "engine/runtime/tuning/probe.hpp"

namespace wingbeat::engine {

// Decides which output is right without favouring any mapping: the one that most formulas agree on.
class Jury {
 public:
  explicit Jury(Problem form) : form_(std::move(form)) {}

  // Returns the mapping's camp, a number that it shares with those whose output is the same.
  size_t hear(const Mapping& mapping, Digest output);

  // The camp with the most formulas, or else with the most mappings. Nothing on a tie.
  std::optional<size_t> verdict() const;

  // Whether a mapping with another formula than this one has been heard.
  bool has_heard_besides(const Formula& formula) const;

  size_t members(size_t camp) const { return camps_.at(camp).members; }

 private:
  struct Camp {
    Digest output;
    std::set<std::string> formulas;
    size_t members = 0;
  };

  Problem form_;
  std::vector<Camp> camps_;
};

}  // namespace wingbeat::engine
