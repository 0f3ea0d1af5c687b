#include "engine/runtime/tuning/jury.hpp"

#include <algorithm>

namespace wingbeat::engine {

size_t Jury::hear(const Mapping& mapping, Digest output) {
  size_t camp = 0;
  while (camp < camps_.size() && !agree(form_, camps_[camp].output, output)) ++camp;
  if (camp == camps_.size()) camps_.push_back({std::move(output)});
  camps_[camp].formulas.insert(to_text(mapping.formula));
  ++camps_[camp].members;
  return camp;
}

bool Jury::has_heard_besides(const Formula& formula) const {
  const std::string text = to_text(formula);
  return std::ranges::any_of(camps_,
                             [&](const Camp& camp) { return camp.formulas.size() > camp.formulas.count(text); });
}

std::optional<size_t> Jury::verdict() const {
  const auto votes = collect(camps_, [](const Camp& camp) { return std::pair{camp.formulas.size(), camp.members}; });
  const auto most = std::max_element(votes.begin(), votes.end());
  if (most == votes.end() || std::count(votes.begin(), votes.end(), *most) > 1) return std::nullopt;
  return most - votes.begin();
}

}  // namespace wingbeat::engine
