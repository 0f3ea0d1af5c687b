target_link_libraries(wingbeat-tests PRIVATE wingbeat::wingbeat)

# Built here as well as from an installation, so that it can run where there is no compiler.
add_executable(wingbeat-fork-test outside/from_c.c)
target_link_libraries(wingbeat-fork-test PRIVATE wingbeat::wingbeat)
add_test(NAME api-fork COMMAND wingbeat-fork-test)
set_tests_properties(api-fork PROPERTIES ENVIRONMENT MALLOC_PERTURB_=165)  # So that freed memory shows.

if(TARGET wingbeat_distributed)
  set(mpi_include ${MPI_CXX_HEADER_DIR} ${MPI_CXX_COMPILER_INCLUDE_DIRS})
endif()
add_test(NAME api-headers
         COMMAND ${CMAKE_COMMAND} -DCC=${CMAKE_C_COMPILER} -DCXX=${CMAKE_CXX_COMPILER}
                 -DINCLUDE=${PROJECT_SOURCE_DIR}/include "-DMPI_INCLUDE=${mpi_include}"
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/headers.cmake)

find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME api-reference COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/reference.py ${PROJECT_SOURCE_DIR})
else()
  wingbeat_skip_test(api-reference Python)
endif()
