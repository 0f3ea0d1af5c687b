// A program written from 1.0's C++ reference.
#include <complex>
#include <vector>
#include <wingbeat/deployment.hpp>
#include <wingbeat/double_word.hpp>
#include <wingbeat/emulated_float.hpp>
#include <wingbeat/wingbeat.hpp>

#include "expect.h"

using namespace wingbeat;

namespace {

void take_a_mean() {
  const Problem problem(ProblemBuilder(Operator::rfft, {8}, Type::f32).norm(Norm::forward));
  const std::vector<float> signal(8, 3.0F);
  std::vector<std::complex<float>> spectrum(problem.output().shape.back());
  const Plan plan(problem);
  Plan::imported(problem, plan.exported()).execute_host(signal, spectrum);
  EXPECT(problem.text() == "rfft 8 f32 norm=forward" && plan.output_bytes() == 40);
  EXPECT(is_near(spectrum[0].real(), 3) && is_near(std::abs(spectrum[1]), 0));
  EXPECT(problem.with("batch=8 inverse").transform_count() == 8);
  EXPECT(Plan(problem, Options().mapping(plan.mapping())).origin() == "explicit");
}

void work_in_fields() {
  std::vector<uint32_t> values{0, 1, 2, 3};
  Plan(Problem(ProblemBuilder(Operator::ntt, {4}, Type::u32).field(Field::babybear).in_place()))
      .execute_host(values, values);
  EXPECT(values == std::vector<uint32_t>{6, 569722814, 2013265919, 1443543103});

  const std::vector<uint64_t> primes{0xffffee001, 0xffffc4001};
  const Problem seal(ProblemBuilder(Operator::ntt, {4096}, Type::u64)
                         .batch({4, 2})
                         .moduli(primes)
                         .negacyclic()
                         .smallest_root()
                         .output_order(Order::reversed));
  EXPECT(seal.text() ==
         Problem("ntt 4096 u64 batch=4x2 modulus=0xffffee001,0xffffc4001 negacyclic root=smallest oorder=reversed")
             .text());
  EXPECT(seal.moduli().at(1) == Limbs{0xffffc4001, 0, 0, 0});
}

void convolve() {
  const Plan plan(Problem(
      ProblemBuilder(Operator::convolve, {4}, Type::f32).via(Operator::rfft).filter({2}).mode(ConvolutionMode::full)));
  std::vector<float> result(5);
  plan.execute_host(std::vector<float>{1, 2, 3, 4}, std::vector<float>{1, 10}, result);
  EXPECT(is_near(result[0], 1) && is_near(result[2], 23) && is_near(result[4], 40));
}

void run_own_code() {
  Attachments steps;
  steps.store = "value * at.scalar<float>(0) + at.pointer<const float>(0)[at.index]";
  const std::vector<float> signal{1, 2, 3, 4};
  const float gain = 2;
  std::vector<float> result(4);
  const std::vector<float> offsets{0, 1, 2, 3};
  Plan(Problem("subset-zeta 4 f32", steps))
      .execute_host({{WINGBEAT_INPUT, signal.data(), 16},
                     {WINGBEAT_OUTPUT, result.data(), 16},
                     array_argument(0, offsets.data(), offsets.size()),
                     scalar_argument(0, gain)});
  EXPECT(result == std::vector<float>{2, 7, 10, 23});
}

void ask_without_running() {
  const auto preview = Plan::preview(Problem("fft 1024 f32 batch=64"), Options().architecture("sm_90"));
  EXPECT(preview.architecture() == "sm_90" && preview.input_bytes() == 524288 && !preview.candidates().empty());
  EXPECT(counters().hits + counters().misses > 0 && version().rfind("1.", 0) == 0);
  wingbeat_status status = WINGBEAT_SUCCESS;
  try {
    const Problem problem("ntt 8 f32");
  } catch (const Error& error) {
    status = error.status();
  }
  EXPECT(status == WINGBEAT_BAD_REQUEST);
}

void use_number_types() {
  const F32x2 sum = F32x2(1.0F) + F32x2(0x1p-30F);
  EXPECT(sum.high == 1 && sum.low == 0x1p-30F);
  EXPECT((Emulated<5, 10>(2048.0) + Emulated<5, 10>(1.0)).value == 2048);
}

}  // namespace

int main() try {
  take_a_mean();
  work_in_fields();
  convolve();
  run_own_code();
  ask_without_running();
  use_number_types();
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
