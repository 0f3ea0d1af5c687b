if(TARGET wingbeat_python)
  get_target_property(python wingbeat_python PYTHON)
  add_test(NAME python COMMAND ${python} -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set(paths ${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/.deps/python:${PROJECT_SOURCE_DIR}/.deps/frameworks)
  # torch.compile would spend half a minute finding which vector instructions its own CPU kernels may use.
  set_tests_properties(python PROPERTIES ENVIRONMENT "PYTHONPATH=${paths};TORCHINDUCTOR_VEC_ISA_OK=0" COST 150)
  # These measure or fill all of the GPU's memory, so nothing else may run beside them.
  add_test(NAME python-full-card COMMAND ${python} -B -m pytest -q -rs -p no:cacheprovider
                                         ${CMAKE_CURRENT_SOURCE_DIR}/test_full_card.py)
  set_tests_properties(python-full-card PROPERTIES ENVIRONMENT "PYTHONPATH=${paths};WINGBEAT_TEST_FULL_CARD=1"
                                                   RUN_SERIAL ON)
  add_test(NAME python-jobs COMMAND ${python} -B -m pytest -q -rs -p no:cacheprovider test_extents.py test_roundtrip.py
                                    test_residue_trips.py test_stft.py test_torch.py test_traced_jobs.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python-jobs PROPERTIES ENVIRONMENT "PYTHONPATH=${paths};WINGBEAT_TEST_SEEDS=250" LABELS release
                                              TIMEOUT 7200)
  add_test(NAME python-examples COMMAND ${python} -B -m pytest -q -rs -p no:cacheprovider
                                        ${CMAKE_CURRENT_SOURCE_DIR}/check_examples.py)
  set_tests_properties(python-examples PROPERTIES ENVIRONMENT "PYTHONPATH=${paths}:${PROJECT_SOURCE_DIR}/.deps/mypy"
                                                  LABELS release)
else()
  wingbeat_skip_test(python "Python 3.11, its headers and nanobind")
endif()
