/* A program written from 1.0's C reference. */
#include <string.h>
#include <wingbeat/wingbeat.h>

#include "expect.h"

static wingbeat_problem* problem_of(const char* text) {
  wingbeat_problem* problem = NULL;
  SUCCEEDS(wingbeat_problem_create(text, &problem));
  return problem;
}

/* It also destroys the problem, since no handle refers to another. */
static wingbeat_plan* plan_of(wingbeat_problem* problem) {
  wingbeat_plan* plan = NULL;
  SUCCEEDS(wingbeat_plan_create(problem, NULL, &plan));
  wingbeat_problem_destroy(problem);
  return plan;
}

static int problem_says(const wingbeat_problem* problem, wingbeat_problem_attribute attribute, const char* expected) {
  const char* text = NULL;
  return !wingbeat_problem_get_text(problem, attribute, &text) && strcmp(text, expected) == 0;
}

static int64_t problem_integer(const wingbeat_problem* problem, wingbeat_problem_attribute attribute) {
  int64_t value = 0;
  SUCCEEDS(wingbeat_problem_get_integer(problem, attribute, &value));
  return value;
}

static int problem_lists(const wingbeat_problem* problem, wingbeat_problem_attribute attribute, size_t length,
                         int64_t first) {
  const int64_t* values = NULL;
  size_t count = 0;
  return !wingbeat_problem_get_list(problem, attribute, &values, &count) && count == length && values[0] == first;
}

static int64_t output_integer(const wingbeat_problem* problem, wingbeat_operand_attribute attribute) {
  int64_t value = 0;
  SUCCEEDS(wingbeat_operand_get_integer(problem, WINGBEAT_OUTPUT, attribute, &value));
  return value;
}

static int64_t output_entry(const wingbeat_problem* problem, wingbeat_operand_attribute attribute, size_t index) {
  const int64_t* values = NULL;
  size_t count = 0;
  SUCCEEDS(wingbeat_operand_get_list(problem, WINGBEAT_OUTPUT, attribute, &values, &count));
  EXPECT(index < count);
  return values[index];
}

static int plan_says(const wingbeat_plan* plan, wingbeat_plan_attribute attribute, const char* expected) {
  const char* text = NULL;
  return !wingbeat_plan_get_text(plan, attribute, &text) && strcmp(text, expected) == 0;
}

static int64_t plan_integer(const wingbeat_plan* plan, wingbeat_plan_attribute attribute) {
  int64_t value = 0;
  SUCCEEDS(wingbeat_plan_get_integer(plan, attribute, &value));
  return value;
}

static void ask_about_layout(void) {
  wingbeat_problem* problem = problem_of("RFFT 1080x1920 f32 batch=3");
  EXPECT(problem_says(problem, WINGBEAT_PROBLEM_TEXT, "rfft 1080x1920 f32 batch=3"));
  EXPECT(problem_says(problem, WINGBEAT_PROBLEM_OPERATOR, "rfft"));
  EXPECT(problem_says(problem, WINGBEAT_PROBLEM_TYPE, "f32"));
  EXPECT(problem_lists(problem, WINGBEAT_PROBLEM_SHAPE, 2, 1080));
  EXPECT(problem_lists(problem, WINGBEAT_PROBLEM_BATCH, 1, 3));
  EXPECT(output_entry(problem, WINGBEAT_OPERAND_SHAPE, 1) == 961);
  EXPECT(output_entry(problem, WINGBEAT_OPERAND_STRIDES, 1) == 1);
  EXPECT(output_entry(problem, WINGBEAT_OPERAND_DISTANCES, 0) == 1037880);
  EXPECT(output_integer(problem, WINGBEAT_OPERAND_COMPLEX) == 1);
  EXPECT(output_integer(problem, WINGBEAT_OPERAND_ELEMENT_BYTES) == 8);
  EXPECT(output_integer(problem, WINGBEAT_OPERAND_FIRST_BYTE) == 0);
  EXPECT(output_integer(problem, WINGBEAT_OPERAND_BYTES) == 24909120);

  wingbeat_problem* derived = NULL;
  int is_given = 0;
  SUCCEEDS(wingbeat_problem_derive(problem, "batch=2x4 inverse compute=f64", &derived));
  EXPECT(!wingbeat_problem_has_option(derived, "compute", &is_given) && is_given);
  EXPECT(problem_says(derived, WINGBEAT_PROBLEM_COMPUTE_TYPE, "f64"));
  EXPECT(problem_integer(derived, WINGBEAT_PROBLEM_TRANSFORM_COUNT) == 8);
  EXPECT(problem_integer(derived, WINGBEAT_PROBLEM_INVERSE) == 1);
  EXPECT(problem_integer(derived, WINGBEAT_PROBLEM_IN_PLACE) == 0);
  wingbeat_problem_destroy(problem);
  wingbeat_problem_destroy(derived);
}

static void ask_about_operators(void) {
  wingbeat_problem* problem = problem_of("convolve 64 f32x2 via=rfft filter=5 filters=3 mode=same correlate batch=3");
  EXPECT(problem_says(problem, WINGBEAT_PROBLEM_VIA, "rfft"));
  EXPECT(problem_says(problem, WINGBEAT_PROBLEM_MODE, "same"));
  EXPECT(problem_says(problem, WINGBEAT_PROBLEM_ACCURACY, "mid"));
  EXPECT(problem_integer(problem, WINGBEAT_PROBLEM_CORRELATE) == 1);
  EXPECT(problem_integer(problem, WINGBEAT_PROBLEM_FILTER_COUNT) == 3);
  EXPECT(problem_integer(problem, WINGBEAT_PROBLEM_INSTRUMENTED) == 0);
  wingbeat_problem_destroy(problem);

  problem = problem_of("ntt 2^27 u32 field=babybear");
  EXPECT(problem_lists(problem, WINGBEAT_PROBLEM_MODULI, 4, 2013265921));
  EXPECT(problem_lists(problem, WINGBEAT_PROBLEM_ROOTS, 4, 440564289));
  wingbeat_problem_destroy(problem);

  EXPECT(wingbeat_problem_create("fft 8 f32 sideways", &problem) == WINGBEAT_BAD_REQUEST && problem == NULL);
  EXPECT(strstr(wingbeat_last_error(), "sideways") != NULL);
  EXPECT(strcmp(wingbeat_status_name(WINGBEAT_BAD_REQUEST), "bad request") == 0);
  EXPECT(wingbeat_version() >= WINGBEAT_VERSION && wingbeat_version() / 10000 == WINGBEAT_VERSION_MAJOR);
}

static void preview(void) {
  wingbeat_problem* problem = problem_of("rfft 1024 f32 batch=64");
  wingbeat_options* options = NULL;
  wingbeat_plan* plan = NULL;
  SUCCEEDS(wingbeat_options_create(&options));
  SUCCEEDS(wingbeat_options_set_architecture(options, "sm_90"));
  SUCCEEDS(wingbeat_options_set_mapping(options, "[real(32*16)] threads=32"));
  SUCCEEDS(wingbeat_plan_preview(problem, options, &plan));
  EXPECT(plan_says(plan, WINGBEAT_PLAN_PROBLEM, "rfft 1024 f32 batch=64"));
  EXPECT(plan_says(plan, WINGBEAT_PLAN_DEVICE, ""));
  EXPECT(plan_says(plan, WINGBEAT_PLAN_ARCHITECTURE, "sm_90"));
  EXPECT(plan_says(plan, WINGBEAT_PLAN_MAPPING, "[real(32*16)] threads=32"));
  EXPECT(plan_says(plan, WINGBEAT_PLAN_ORIGIN, "explicit"));
  EXPECT(plan_integer(plan, WINGBEAT_PLAN_INPUT_BYTES) == 262144);
  EXPECT(plan_integer(plan, WINGBEAT_PLAN_OUTPUT_BYTES) == 262656);
  double seconds = 0;
  EXPECT(!wingbeat_plan_get_real(plan, WINGBEAT_PLAN_PREDICTED_SECONDS, &seconds) && seconds > 0);
  EXPECT(wingbeat_execute(plan, NULL, NULL, NULL, 0, NULL) == WINGBEAT_BAD_REQUEST);
  wingbeat_plan_destroy(plan);
  wingbeat_options_destroy(options);
  wingbeat_problem_destroy(problem);
}

static void transform_with_an_imported_plan(void) {
  wingbeat_plan* original = plan_of(problem_of("rfft 4 f32"));
  wingbeat_problem* problem = problem_of("rfft 4 f32");
  wingbeat_plan* plan = NULL;
  const void* bytes = NULL;
  size_t size = 0;
  SUCCEEDS(wingbeat_plan_export(original, &bytes, &size));
  SUCCEEDS(wingbeat_plan_import(problem, NULL, bytes, size, &plan));
  wingbeat_plan_destroy(original);

  const float signal[4] = {1, 2, 3, 4};
  const float expected[6] = {10, 0, -2, 2, -2, 0};
  float spectrum[6] = {0};
  const wingbeat_binding arrays[] = {{WINGBEAT_INPUT, signal, sizeof signal},
                                     {WINGBEAT_OUTPUT, spectrum, sizeof spectrum}};
  SUCCEEDS(wingbeat_execute_host(plan, arrays, 2));
  for (int i = 0; i < 6; ++i) EXPECT(is_near(spectrum[i], expected[i]));
  wingbeat_plan_destroy(plan);
  wingbeat_problem_destroy(problem);
}

static void convolve(void) {
  wingbeat_plan* plan = plan_of(problem_of("convolve 4 f32 via=rfft filter=2 mode=full"));
  const float signal[4] = {1, 2, 3, 4};
  const float taps[2] = {1, 10};
  const float expected[5] = {1, 12, 23, 34, 40};
  float result[5] = {0};
  const wingbeat_binding arrays[] = {{WINGBEAT_INPUT, signal, sizeof signal},
                                     {WINGBEAT_FILTER, taps, sizeof taps},
                                     {WINGBEAT_OUTPUT, result, sizeof result}};
  EXPECT(plan_integer(plan, WINGBEAT_PLAN_FILTER_BYTES) == sizeof taps);
  SUCCEEDS(wingbeat_execute_host(plan, arrays, 3));
  for (int i = 0; i < 5; ++i) EXPECT(is_near(result[i], expected[i]));
  wingbeat_plan_destroy(plan);
}

static void run_own_code_and_count(void) {
  const char* load = "value + at.pointer<const float>(0)[at.index]";
  const char* store = "value * at.scalar<float>(0)";
  const double window[4] = {1, 1, 1, -1};
  const wingbeat_attachment steps[] = {{WINGBEAT_LOAD_CODE, load, strlen(load)},
                                       {WINGBEAT_STORE_CODE, store, strlen(store)},
                                       {WINGBEAT_WINDOW, window, sizeof window}};
  wingbeat_problem* problem = NULL;
  SUCCEEDS(wingbeat_problem_create_with("hadamard 4 f32 instrument", steps, 3, &problem));
  wingbeat_plan* plan = plan_of(problem);

  const float signal[4] = {1, 2, 3, 4};
  const float offsets[4] = {1, 0, 0, 1};
  const float gain = 2;
  float result[4] = {0};
  wingbeat_statistics record;
  const wingbeat_binding operands[] = {{WINGBEAT_INPUT, signal, sizeof signal},
                                       {WINGBEAT_OUTPUT, result, sizeof result},
                                       {WINGBEAT_STATISTICS, &record, sizeof record},
                                       {WINGBEAT_ARRAY_ARGUMENT + 0, offsets, sizeof offsets},
                                       {WINGBEAT_SCALAR_ARGUMENT + 0, &gain, sizeof gain}};
  SUCCEEDS(wingbeat_execute_host(plan, operands, 5));
  EXPECT(result[0] == 4 && result[1] == 16 && result[2] == 12 && result[3] == -16);
  EXPECT(sizeof record == 256 && record.version == WINGBEAT_STATISTICS_VERSION);
  EXPECT(record.additions == 4 && record.subtractions == 4 && record.limb_gaps.smallest == WINGBEAT_EMPTY_RANGE);
  wingbeat_plan_destroy(plan);
}

static void read_reports(void) {
  wingbeat_report* report = NULL;
  size_t rows = 0;
  int64_t number = 0;
  const char* text = NULL;
  SUCCEEDS(wingbeat_manifest_read("recorded.txt", &report));
  EXPECT(!wingbeat_report_get_count(report, &rows) && rows > 2);
  EXPECT(!wingbeat_report_get_integer(report, 1, WINGBEAT_REPORT_LINE, &number) && number == 2);
  SUCCEEDS(wingbeat_report_get_text(report, 1, WINGBEAT_REPORT_PROBLEM, &text));
  EXPECT(strcmp(text, "fft 17 f32 batch=4096") == 0);
  SUCCEEDS(wingbeat_report_get_text(report, 1, WINGBEAT_REPORT_MAPPING, &text));
  EXPECT(strcmp(text, "copy*[17]*copy columns=64 threads=64") == 0);
  wingbeat_report_destroy(report);

  int64_t hits = 0;
  int64_t misses = 0;
  SUCCEEDS(wingbeat_counter_get_integer(WINGBEAT_COUNTER_HITS, &hits));
  SUCCEEDS(wingbeat_counter_get_integer(WINGBEAT_COUNTER_MISSES, &misses));
  EXPECT(hits + misses > 0);
}

int main(void) {
  ask_about_layout();
  ask_about_operators();
  preview();
  transform_with_an_imported_plan();
  convolve();
  run_own_code_and_count();
  read_reports();
  return 0;
}
