/* A program written from 1.0's page on many GPUs. It runs on two ranks. */
#include <wingbeat/distributed.h>

#include "expect.h"

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  /* Two rows each, and the input's have a ghost cell at the end. */
  const int64_t first = rank == 0 ? 0 : 2;
  const wingbeat_box padded = {{first, 0}, {first + 2, 4}, {5, 1}, 10};
  const wingbeat_box packed = {{first, 0}, {first + 2, 4}, {0}, 0};
  wingbeat_problem* problem = NULL;
  wingbeat_distributed_options* options = NULL;
  wingbeat_distributed_plan* plan = NULL;
  SUCCEEDS(wingbeat_problem_create("fft 4x4 f64", &problem));
  SUCCEEDS(wingbeat_distributed_options_create(&options));
  SUCCEEDS(wingbeat_distributed_options_set_chunks(options, 2));
  SUCCEEDS(wingbeat_distributed_plan_create(problem, MPI_COMM_WORLD, &padded, &packed, options, &plan));

  wingbeat_box box;
  int64_t value = 0;
  SUCCEEDS(wingbeat_distributed_plan_get_box(plan, WINGBEAT_OUTPUT, &box));
  EXPECT(box.lower[0] == first && box.upper[1] == 4 && box.strides[0] == 4);
  EXPECT(!wingbeat_distributed_plan_get_integer(plan, WINGBEAT_DISTRIBUTED_INPUT_BYTES, &value) && value == 144);
  EXPECT(!wingbeat_distributed_plan_get_integer(plan, WINGBEAT_DISTRIBUTED_OUTPUT_BYTES, &value) && value == 128);

  /* An impulse at (2, 2) has the spectrum (-1)^(j + k). */
  double input[2][5][2] = {{{0}}};
  double output[2][4][2] = {{{0}}};
  input[0][2][0] = rank;
  input[0][4][0] = 777;
  SUCCEEDS(wingbeat_distributed_execute_host(plan, input, sizeof input, output, sizeof output));
  for (int j = 0; j < 2; ++j) {
    for (int k = 0; k < 4; ++k) EXPECT(is_near(output[j][k][0], (j + k) % 2 ? -1 : 1) && is_near(output[j][k][1], 0));
  }
  wingbeat_distributed_plan_destroy(plan);
  wingbeat_distributed_options_destroy(options);
  wingbeat_problem_destroy(problem);
  MPI_Finalize();
  return 0;
}
