if(NOT WINGBEAT_BUILD_TOOLS)
  message(FATAL_ERROR "The tests run the wingbeat command: turn WINGBEAT_BUILD_TOOLS on, or WINGBEAT_BUILD_TESTS off")
endif()
target_link_libraries(wingbeat-tests PRIVATE wingbeat_cli)
add_dependencies(wingbeat-tests wingbeat-command wingbeat-spectrum)

find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME cli-numpy COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/against_numpy.py
                                  $<TARGET_FILE:wingbeat-command>)
else()
  add_test(NAME cli-numpy COMMAND sh -c "echo Python is missing && exit 77")
endif()
set_tests_properties(cli-numpy PROPERTIES SKIP_RETURN_CODE 77)
