// The shipped calibration against the timings that it came from. A change to the model or the traits that leaves it
// stale shows here.
#include <doctest/doctest.h>

#include <cmath>

#include "bench/csv.hpp"
#include "engine/cost/prediction.hpp"
#include "engine/runtime/blueprint.hpp"

TEST_SUITE("bench") {
  TEST_CASE("the calibration explains its timings better than the model alone") {
    using namespace wingbeat::engine;
    constexpr size_t kEvery = 13;
    const std::vector<wingbeat::bench::CsvRow> rows =
        wingbeat::bench::read_csv(wingbeat::bench::read_text(WINGBEAT_TIMINGS));
    const Machine machine = machine_for(typical_card(90).spec);
    double calibrated_error = 0;
    double modelled_error = 0;
    double count = 0;
    for (size_t row = 0; row < rows.size(); row += kEvery) {
      const Problem form = planning_form(parse_problem(rows[row].at("problem")));
      const Mapping mapping = parse_mapping(rows[row].at("mapping"));
      const Prediction prediction(graph_of(form, mapping), mapping);
      const double measured = std::stod(rows[row].at("seconds"));
      calibrated_error +=
          std::abs(std::log(prediction.seconds(machine, lower(form, mapping, machine.card.spec)) / measured));
      modelled_error += std::abs(std::log(prediction.modelled_seconds(machine) / measured));
      ++count;
    }
    REQUIRE(count > 300);
    CHECK(calibrated_error / count < 0.07);
    CHECK(calibrated_error < 0.7 * modelled_error);
  }

  TEST_CASE("only an architecture that was measured claims a calibration") {
    using namespace wingbeat::engine;
    const Problem problem = parse_problem("fft 4096 f32 batch=64");
    CHECK(make_blueprint(problem, typical_card(90).spec).origin == MappingOrigin::calibration);
    CHECK(make_blueprint(problem, typical_card(80).spec).origin == MappingOrigin::model);
  }
}
