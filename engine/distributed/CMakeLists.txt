set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "libwingbeat_distributed is skipped: it needs MPI 3.1 or later")
  return()
endif()

# Of the engine it takes only what has no state to share: the driver's entry points and the opening of libraries.
add_library(wingbeat_distributed_core STATIC
            accelerator.cpp box.cpp decomposition.cpp distributed_plan.cpp holding.cpp itinerary.cpp local_work.cpp
            mpi/communicator.cpp mpi/mpi_library.cpp mpi_transport.cpp nccl_transport.cpp planning.cpp
            request.cpp routing.cpp ../api/boundary.cpp)
target_link_libraries(wingbeat_distributed_core PUBLIC wingbeat::wingbeat wingbeat_engine MPI::MPI_CXX
                                                PRIVATE wingbeat_cuda_headers)

add_library(wingbeat_distributed SHARED distributed_api.cpp)
add_library(wingbeat::distributed ALIAS wingbeat_distributed)
target_link_libraries(wingbeat_distributed PUBLIC wingbeat::wingbeat $<BUILD_INTERFACE:MPI::MPI_CXX>
                                           PRIVATE wingbeat_distributed_core)
wingbeat_shared_library(wingbeat_distributed)
