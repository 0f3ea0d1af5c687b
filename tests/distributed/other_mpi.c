/* Stands for the MPI that the library was not built with. To give it a handle of the library's MPI is fatal. */
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#include <mpi.h>

/* NOLINTBEGIN: these are MPI's names. */
#ifdef OPEN_MPI
static const char version[] = "MPICH Version:\t0.1\nMPICH Release date:\tnever\n";
#else
static const char version[] = "Open MPI v0.1, package: none";
char ompi_mpi_comm_world;
#endif

int PMPI_Get_library_version(char* text, int* length) {
  memcpy(text, version, sizeof version);
  *length = sizeof version - 1;
  return 0;
}

int MPI_Initialized(int* flag) { return !(*flag = 1); }
int MPI_Finalized(int* flag) { return *flag = 0; }
int MPI_Comm_test_inter(MPI_Comm ranks, int* flag) { (void)ranks, (void)flag, abort(); }
/* NOLINTEND */
