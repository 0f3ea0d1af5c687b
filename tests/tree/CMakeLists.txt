set_source_files_properties(includes_test.cpp TARGET_DIRECTORY wingbeat-tests
                            PROPERTIES COMPILE_DEFINITIONS "WINGBEAT_TREE=\"${PROJECT_SOURCE_DIR}\"")
