/* The spectrum of an impulse is all ones, on whichever rank it lands. */
#include <stdio.h>
#include <wingbeat/distributed.h>

static int failed(wingbeat_status status) {
  if (status != WINGBEAT_SUCCESS) fprintf(stderr, "%s\n", wingbeat_last_error());
  return status != WINGBEAT_SUCCESS;
}

int main(int argc, char** argv) {
  wingbeat_problem* problem = NULL;
  wingbeat_distributed_options* options = NULL;
  wingbeat_distributed_plan* plan = NULL;
  wingbeat_box box;
  int64_t bytes = 0;
  float input[2 * 9 * 8] = {0};
  float output[2 * 9 * 8] = {0};

  if (failed(wingbeat_problem_create("fft 9x8 f32", &problem)) ||
      failed(wingbeat_distributed_options_create(&options)) ||
      failed(wingbeat_distributed_options_set_device(options, "emulator")) ||
      failed(wingbeat_distributed_options_set_chunks(options, 2)) ||
      wingbeat_distributed_plan_create(problem, MPI_COMM_WORLD, NULL, NULL, options, &plan) != WINGBEAT_BAD_REQUEST) {
    return 1;
  }
  MPI_Init(&argc, &argv);
  if (failed(wingbeat_distributed_plan_create(problem, MPI_COMM_WORLD, NULL, NULL, options, &plan)) ||
      failed(wingbeat_distributed_plan_get_box(plan, WINGBEAT_INPUT, &box)) ||
      failed(wingbeat_distributed_plan_get_integer(plan, WINGBEAT_DISTRIBUTED_OUTPUT_BYTES, &bytes))) {
    return 1;
  }
  input[0] = box.lower[0] == 0 ? 1.0F : 0.0F;
  int wrong = failed(wingbeat_distributed_execute_host(plan, input, sizeof input, output, sizeof output)) || bytes == 0;
  for (size_t i = 0; i < (size_t)bytes / sizeof(float); ++i) wrong |= output[i] != (i % 2 == 0 ? 1.0F : 0.0F);
  MPI_Finalize();

  /* As a C++ program's destructors would, this comes after MPI has gone. */
  wingbeat_distributed_plan_destroy(plan);
  wingbeat_distributed_options_destroy(options);
  wingbeat_problem_destroy(problem);
  return wrong;
}
