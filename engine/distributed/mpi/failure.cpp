#include "engine/distributed/mpi/failure.hpp"

#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "engine/distributed/mpi/mpi_library.hpp"

namespace wingbeat::engine::distributed {

void Outcome::note_current_exception() {
  if (is_failure()) return;
  status = status_after([] { throw; });
  std::snprintf(message.data(), message.size(), "%s", wingbeat_last_error());
}

void end_job(const char* what, const char* why) noexcept {
  // One fault may be seen by several threads, and MPI_Abort is not reentrant. Should it hang, the alarm ends this rank.
  constexpr unsigned kAbortSeconds = 10;
  static std::mutex first_only;
  first_only.lock();
  std::signal(SIGALRM, SIG_DFL);
  alarm(kAbortSeconds);
  std::fprintf(stderr, "wingbeat: %s: %s\nThe other ranks would wait for ever, so the job ends.\n", what, why);
  if (is_mpi_running()) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace wingbeat::engine::distributed
