# The script always works in build/. Everything there is built by now, so it only runs its example.
if(PROJECT_BINARY_DIR STREQUAL "${PROJECT_SOURCE_DIR}/build")
  add_test(NAME quickstart COMMAND ${PROJECT_SOURCE_DIR}/tools/quickstart)
  set_tests_properties(quickstart PROPERTIES RUN_SERIAL ON PASS_REGULAR_EXPRESSION "Strongest frequencies:\n +[0-9.]+ Hz")
endif()

find_program(PYTHON3 python3)
if(NOT PYTHON3)
  wingbeat_skip_test(docs Python)
  return()
endif()

add_test(NAME docs COMMAND ${PYTHON3} -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${PROJECT_BINARY_DIR})
set_tests_properties(docs PROPERTIES COST 80)
add_test(NAME docs-harness COMMAND ${PYTHON3} -B ${CMAKE_CURRENT_SOURCE_DIR}/harness_test.py ${PROJECT_BINARY_DIR})
