# Embedded, so that the tests also run away from the source tree.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS version-1.json)
file(READ version-1.json sample)
file(CONFIGURE OUTPUT version-1.inc CONTENT "R\"sample(@sample@)sample\"" @ONLY)
set_source_files_properties(results_test.cpp TARGET_DIRECTORY wingbeat-tests
                            PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
