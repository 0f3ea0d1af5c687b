#include <functional>

#include "engine/api/attributes.hpp"
#include "engine/problem/names.hpp"
#include "engine/problem/operator.hpp"

using namespace wingbeat::engine;
using namespace wingbeat::engine::api;

namespace {

Attributes operator_attributes(const OperatorFacts& facts) {
  std::string types;
  for (const Scalar type : facts.types) types.append(types.empty() ? "" : " ").append(name_of(type));
  return {{WINGBEAT_OPERATOR_TYPES, types},
          {WINGBEAT_OPERATOR_SIGNAL_COMPLEX, int64_t{facts.signal_is_complex}},
          {WINGBEAT_OPERATOR_SPECTRUM_COMPLEX, int64_t{facts.spectrum_is_complex}},
          {WINGBEAT_OPERATOR_PERIOD_FACTOR, int64_t{facts.period_factor}},
          {WINGBEAT_OPERATOR_PERIOD_OFFSET, int64_t{facts.period_offset}},
          {WINGBEAT_OPERATOR_ADJOINT, std::string(facts.adjoint)},
          {WINGBEAT_OPERATOR_SIGNAL_SINGLE_ENDS, int64_t{facts.signal_single_ends}},
          {WINGBEAT_OPERATOR_SPECTRUM_SINGLE_ENDS, int64_t{facts.spectrum_single_ends}}};
}

// The operator's name, with a null character after it, and its attributes.
const std::pair<const std::string, Attributes>& description_of(const Operator& op) {
  // Never destroyed, since a caller's own destructors may still ask.
  static const auto* const descriptions = [] {
    std::map<std::string, Attributes, std::less<>> all;
    for (const Operator* each : all_operators()) all.emplace(each->facts.name, operator_attributes(each->facts));
    return new decltype(all)(std::move(all));
  }();
  return *descriptions->find(op.facts.name);
}

const Attributes& attributes_of_operator(const char* name) {
  return description_of(operator_named(required(name, "name"))).second;
}

}  // namespace

wingbeat_status wingbeat_operator_get_count(size_t* count) {
  return guarded([&] { *required(count, "count") = all_operators().size(); });
}

wingbeat_status wingbeat_operator_get_name(size_t index, const char** name) {
  return guarded([&] {
    const auto operators = all_operators();
    if (index >= operators.size()) reject("there is no operator {}: give an index under {}", index, operators.size());
    *required(name, "name") = description_of(*operators[index]).first.c_str();
  });
}

wingbeat_status wingbeat_operator_get_text(const char* name, wingbeat_operator_attribute attribute, const char** text) {
  return guarded([&] { read(attributes_of_operator(name), attribute, text); });
}

wingbeat_status wingbeat_operator_get_integer(const char* name, wingbeat_operator_attribute attribute, int64_t* value) {
  return guarded([&] { read(attributes_of_operator(name), attribute, value); });
}
