// Questions about the MPI in this process. None changes its state.
#pragma once

namespace wingbeat::engine::distributed {

// Whether MPI is initialised and not yet finalised.
bool is_mpi_running();

// Fails unless the program's MPI has the ABI that this library was built for, and is running.
void check_mpi_is_usable();

bool may_mpi_read_gpu_memory();

}  // namespace wingbeat::engine::distributed
