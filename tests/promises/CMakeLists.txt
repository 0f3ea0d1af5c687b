set(launcher ${CMAKE_CURRENT_SOURCE_DIR}/launch $<TARGET_FILE:wingbeat-command>)

# Further arguments go before the program, as mpiexec does.
function(add_promise name source)
  add_executable(wingbeat-promise-${name} ${source})
  target_compile_options(wingbeat-promise-${name} PRIVATE -O0)
  set_target_properties(wingbeat-promise-${name} PROPERTIES C_STANDARD 99 CXX_STANDARD 17)
  add_dependencies(wingbeat-promise-${name} wingbeat-command)
  add_test(NAME promise-${name} COMMAND ${launcher} ${ARGN} $<TARGET_FILE:wingbeat-promise-${name}>)
endfunction()

# One source as two programs: built today, and built against 1.0's headers. Both run on today's library.
function(add_promise_pair name source library)
  add_promise(${name} ${source} ${ARGN})
  add_promise(${name}-1.0 ${source} ${ARGN})
  target_link_libraries(wingbeat-promise-${name} PRIVATE ${library})
  target_link_libraries(wingbeat-promise-${name}-1.0 PRIVATE ${library})
  # A plain -I, so that it comes before the library's own.
  target_include_directories(wingbeat-promise-${name}-1.0 BEFORE PRIVATE headers-1.0)
endfunction()

add_promise_pair(c from_c.c wingbeat::wingbeat)
add_promise_pair(cubutterfly from_cubutterfly.cpp wingbeat::wingbeat)
add_promise(cpp from_cpp.cpp)
add_promise(stored stored_files.cpp)
target_link_libraries(wingbeat-promise-cpp PRIVATE wingbeat::wingbeat)
target_link_libraries(wingbeat-promise-stored PRIVATE wingbeat::wingbeat)

if(TARGET wingbeat_distributed)
  add_promise_pair(mpi from_mpi.c wingbeat::distributed ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
  file(STRINGS ../distributed/one-machine.txt one_machine REGEX "^[A-Z]")
  set_tests_properties(promise-mpi promise-mpi-1.0 PROPERTIES ENVIRONMENT "${one_machine}" RESOURCE_LOCK mpi)
else()
  wingbeat_skip_test(promise-mpi MPI)
endif()

if(TARGET wingbeat_python)
  get_target_property(python wingbeat_python PYTHON)
  add_test(NAME promise-python COMMAND ${launcher} ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/from_python.py)
  add_test(NAME promise-pickles COMMAND ${launcher} ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/stored_pickles.py)
  set_tests_properties(promise-python promise-pickles PROPERTIES ENVIRONMENT
                       PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/.deps/python)
else()
  wingbeat_skip_test(promise-python "Python 3.11, its headers and nanobind")
endif()
