/* A program of that other MPI. CMakeLists.txt has what it must print. */
#include <stdio.h>
#include <wingbeat/distributed.h>

int main(void) {
  wingbeat_problem* problem = NULL;
  wingbeat_distributed_plan* plan = NULL;
  int is_running = 0;
  if (MPI_Initialized(&is_running) != MPI_SUCCESS || !is_running) return 1;
  wingbeat_problem_create("fft 4x4 f32", &problem);
  const wingbeat_status status = wingbeat_distributed_plan_create(problem, MPI_COMM_WORLD, NULL, NULL, NULL, &plan);
  printf("%s: %s\n", wingbeat_status_name(status), wingbeat_last_error());
  wingbeat_problem_destroy(problem);
  return 0;
}
