add_dependencies(wingbeat-tests wingbeat-polynomials)
wingbeat_test_image_example(blur libpng)

find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME convolution-scipy COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/against_scipy.py
                                          $<TARGET_FILE:wingbeat-command>)
  set_tests_properties(convolution-scipy PROPERTIES SKIP_RETURN_CODE 77)
endif()

add_test(NAME convolution-passes COMMAND wingbeat-sweep --device tiny list ${CMAKE_CURRENT_SOURCE_DIR}/kinds.txt)
