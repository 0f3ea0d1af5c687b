// The list of operators, as the public headers give it.
#include <doctest/doctest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/api/refusal.hpp"

namespace wingbeat::testing {
namespace {

std::string text_fact(const std::string& name, wingbeat_operator_attribute attribute) {
  return detail::result_of<const char*>(wingbeat_operator_get_text, name.c_str(), attribute);
}

int64_t integer_fact(const std::string& name, wingbeat_operator_attribute attribute) {
  return detail::result_of<int64_t>(wingbeat_operator_get_integer, name.c_str(), attribute);
}

std::vector<std::string> operator_names() {
  std::vector<std::string> names(detail::result_of<size_t>(wingbeat_operator_get_count));
  for (size_t i = 0; i < names.size(); ++i) names[i] = detail::result_of<const char*>(wingbeat_operator_get_name, i);
  return names;
}

std::string small_problem(const std::string& name, const std::string& type) {
  if (name == "circle") return "circle 8 " + type + " field=m31";
  return name + " 8 " + type + (name == "ntt" ? " modulus=17" : name == "structured" ? " matrices=1,0,1,1" : "");
}

bool parses(const std::string& text) {
  wingbeat_problem* problem = nullptr;
  const wingbeat_status status = wingbeat_problem_create(text.c_str(), &problem);
  wingbeat_problem_destroy(problem);
  return status == WINGBEAT_SUCCESS;
}

}  // namespace

TEST_SUITE("api") {
  TEST_CASE("each operator has an enumerator, with its spelling") {
    const std::vector<std::pair<Operator, std::string>> spellings{
        {Operator::fft, "fft"},
        {Operator::rfft, "rfft"},
        {Operator::dct1, "dct1"},
        {Operator::dct2, "dct2"},
        {Operator::dct3, "dct3"},
        {Operator::dct4, "dct4"},
        {Operator::dst1, "dst1"},
        {Operator::dst2, "dst2"},
        {Operator::dst3, "dst3"},
        {Operator::dst4, "dst4"},
        {Operator::hadamard, "hadamard"},
        {Operator::subset_zeta, "subset-zeta"},
        {Operator::superset_zeta, "superset-zeta"},
        {Operator::structured, "structured"},
        {Operator::ntt, "ntt"},
        {Operator::convolve, "convolve"},
        {Operator::dht, "dht"},
        {Operator::circle, "circle"},
        {Operator::roundtrip, "roundtrip"},
        {Operator::overlap_add, "overlap-add"},
    };
    for (const auto& [op, spelling] : spellings) CHECK(to_string(op) == spelling);
    CHECK(spellings.size() == operator_names().size());
    CHECK(to_string(static_cast<Operator>(spellings.size())) == "?");
  }

  TEST_CASE("an operator's facts agree with its problems") {
    for (const std::string& name : operator_names()) {
      if (name == "convolve" || name == "roundtrip" || name == "overlap-add") continue;
      CAPTURE(name);
      const std::string types = " " + text_fact(name, WINGBEAT_OPERATOR_TYPES) + " ";
      for (const std::string type : {"f16", "bf16", "f32", "f64", "u32", "u64", "u256", "f32x2", "f64x2"}) {
        CHECK_MESSAGE(parses(small_problem(name, type)) == (types.find(" " + type + " ") != std::string::npos), type);
      }
      const std::string text = small_problem(name, name == "ntt" || name == "circle" ? "u32" : "f32");
      const Problem problem(text);
      const bool signal = integer_fact(name, WINGBEAT_OPERATOR_SIGNAL_COMPLEX) != 0;
      const bool spectrum = integer_fact(name, WINGBEAT_OPERATOR_SPECTRUM_COMPLEX) != 0;
      CHECK(problem.input().is_complex == signal);
      CHECK(problem.output().is_complex == spectrum);
      CHECK(problem.output().shape.at(0) == (spectrum && !signal ? 5 : 8));
      CHECK(parses(text + " norm=ortho") == (integer_fact(name, WINGBEAT_OPERATOR_PERIOD_FACTOR) != 0));
    }
  }

  TEST_CASE("operators tell their periods, adjoints and single ends") {
    CHECK(integer_fact("dct1", WINGBEAT_OPERATOR_PERIOD_FACTOR) == 2);
    CHECK(integer_fact("dct1", WINGBEAT_OPERATOR_PERIOD_OFFSET) == -2);
    CHECK(integer_fact("dst1", WINGBEAT_OPERATOR_PERIOD_OFFSET) == 2);
    CHECK(integer_fact("dst3", WINGBEAT_OPERATOR_SIGNAL_SINGLE_ENDS) == 2);
    CHECK(integer_fact("dct2", WINGBEAT_OPERATOR_SPECTRUM_SINGLE_ENDS) == 1);
    CHECK(integer_fact("rfft", WINGBEAT_OPERATOR_SPECTRUM_SINGLE_ENDS) == 3);
    CHECK(text_fact("fft", WINGBEAT_OPERATOR_ADJOINT) == "inverse");
    CHECK(text_fact("subset-zeta", WINGBEAT_OPERATOR_ADJOINT) == "superset-zeta");
  }

  TEST_CASE("a bad question about an operator is refused") {
    const char* name = nullptr;
    expect_bad_request([] { text_fact("dft", WINGBEAT_OPERATOR_TYPES); }, "dft");
    expect_bad_request([] { text_fact("fft", WINGBEAT_PROBLEM_TEXT); }, "attribute 100");
    expect_bad_request([] { integer_fact("fft", WINGBEAT_OPERATOR_TYPES); }, "_get_text");
    expect_bad_request([&] { detail::check(wingbeat_operator_get_name(1000, &name)); }, "there is no operator 1000");
    CHECK(wingbeat_operator_get_text(nullptr, WINGBEAT_OPERATOR_TYPES, &name) == WINGBEAT_BAD_REQUEST);
    CHECK(wingbeat_operator_get_count(nullptr) == WINGBEAT_BAD_REQUEST);
  }
}

}  // namespace wingbeat::testing
