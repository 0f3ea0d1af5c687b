if(NOT TARGET wingbeat_distributed)
  wingbeat_skip_test(distributed MPI)
  return()
endif()

add_executable(wingbeat-distributed-tests main.cpp job.cpp refusals.cpp routes.cpp streams.cpp transforms.cpp wire.cpp
                                          ${PROJECT_SOURCE_DIR}/bench/distributed/model.cpp)
target_link_libraries(wingbeat-distributed-tests PRIVATE wingbeat::distributed wingbeat_distributed_core
                                                         wingbeat_support wingbeat_cuda_headers doctest::doctest)
target_compile_options(wingbeat-distributed-tests PRIVATE -O1)
target_compile_definitions(wingbeat-distributed-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS one-machine.txt)
file(STRINGS one-machine.txt one_machine REGEX "^[A-Z]")

# Jobs take turns: ranks spin while they wait, and Open MPI removes a folder that all its jobs share as one ends.
function(add_mpi_test name ranks program)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${one_machine}" TIMEOUT 900 RESOURCE_LOCK mpi
                                          FAIL_REGULAR_EXPRESSION "test cases: +0 \\| +0 passed")
endfunction()

add_mpi_test(distributed-alone 1 wingbeat-distributed-tests --test-suite=alone)
foreach(ranks 1 2 3 4 6)
  add_mpi_test(distributed-${ranks}-ranks ${ranks} wingbeat-distributed-tests --test-suite=together)
endforeach()
set_tests_properties(distributed-4-ranks distributed-6-ranks PROPERTIES LABELS release)
add_mpi_test(distributed-gpu-fault 2 wingbeat-distributed-tests --test-suite=gpu-fault --no-colors)
set_tests_properties(distributed-gpu-fault PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +0 \\|"
                     PASS_REGULAR_EXPRESSION "Status: SUCCESS|the GPU failed during an exchange"
                     FAIL_REGULAR_EXPRESSION "is NOT correct")

target_sources(wingbeat_fake_driver PRIVATE fake_exchanges.cpp)
add_executable(wingbeat-distributed-faults main.cpp faults.cpp ../faults/host.cpp)
target_link_libraries(wingbeat-distributed-faults PRIVATE wingbeat::distributed wingbeat_engine wingbeat_fake_driver
                                                          doctest::doctest)
target_compile_options(wingbeat-distributed-faults PRIVATE -O0)
# RPATH rather than RUNPATH, so that a real driver on LD_LIBRARY_PATH does not come first.
target_link_options(wingbeat-distributed-faults PRIVATE LINKER:--disable-new-dtags,--export-dynamic)

function(add_fault_test name)
  add_mpi_test(distributed-${name} 2 wingbeat-distributed-faults ${ARGN})
  set_property(TEST distributed-${name} APPEND PROPERTY ENVIRONMENT WINGBEAT_NCCL=$<TARGET_FILE:wingbeat_fake_driver>)
endfunction()

function(add_fatal_test name cause)
  add_fault_test(ends-${name} --test-case=${name})
  set_tests_properties(distributed-ends-${name} PROPERTIES TIMEOUT 180 PASS_REGULAR_EXPRESSION "wingbeat: ${cause}"
                       FAIL_REGULAR_EXPRESSION "wingbeat: .*wingbeat: |CRASHED: SIG(ABRT|SEGV)")
endfunction()

add_fault_test(faults --test-suite=survived)
add_fatal_test(mpi-error "MPI cannot post a message")
add_fatal_test(nccl-join "this rank alone has failed: NCCL cannot join")
add_fatal_test(nccl-enqueue "an exchange cannot be enqueued: NCCL cannot post")
add_fatal_test(nccl-gpu "the GPU failed during an exchange")
add_fatal_test(nccl-network "NCCL failed in an exchange")

add_library(wingbeat_other_mpi SHARED other_mpi.c)
target_include_directories(wingbeat_other_mpi SYSTEM PRIVATE ${MPI_CXX_HEADER_DIR} ${MPI_CXX_COMPILER_INCLUDE_DIRS})
add_executable(wingbeat-with-other-mpi with_other_mpi.c)
target_link_libraries(wingbeat-with-other-mpi PRIVATE wingbeat_other_mpi wingbeat::distributed)
add_test(NAME distributed-other-mpi COMMAND wingbeat-with-other-mpi)
set_tests_properties(distributed-other-mpi PROPERTIES PASS_REGULAR_EXPRESSION
                     "unavailable: this program uses [A-Za-z: ]+0\\.1, and libwingbeat_distributed .* for [A-Z]")

if(TARGET wingbeat-poisson)
  add_mpi_test(distributed-poisson 3 wingbeat-poisson --points 24 --bits 32 --device emulator)
  add_mpi_test(distributed-ranges 1 wingbeat-poisson --points 24 --device emulator)
  set_property(TEST distributed-ranges APPEND PROPERTY ENVIRONMENT
               NVTX_INJECTION64_PATH=$<TARGET_FILE:wingbeat_range_printer>)
  set_tests_properties(distributed-ranges PROPERTIES PASS_REGULAR_EXPRESSION
                       "@plan distributed r?fft 24.*@execute distributed r?fft 24[^\n]*\n  wingbeat@execute ")
endif()

if(WINGBEAT_INSTALL)
  add_test(NAME distributed-install
           COMMAND ${CMAKE_COMMAND} -DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/../install/settings.cmake
                   "-DMPIEXEC=${MPIEXEC_EXECUTABLE};${MPIEXEC_NUMPROC_FLAG};2" -P ${CMAKE_CURRENT_SOURCE_DIR}/install.cmake)
  set_tests_properties(distributed-install PROPERTIES ENVIRONMENT "${one_machine}" TIMEOUT 900 RESOURCE_LOCK mpi)
endif()
