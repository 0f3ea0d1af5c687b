set_source_files_properties(calibration_test.cpp TARGET_DIRECTORY wingbeat-tests PROPERTIES COMPILE_DEFINITIONS
                            "WINGBEAT_TIMINGS=\"${PROJECT_SOURCE_DIR}/bench/calibration/h100.csv\"")
