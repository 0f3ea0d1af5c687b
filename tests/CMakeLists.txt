find_package(doctest REQUIRED)
add_subdirectory(support)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(wingbeat-tests main.cpp ${test_sources})
target_link_libraries(wingbeat-tests PRIVATE wingbeat_support doctest::doctest)
target_compile_options(wingbeat-tests PRIVATE -O1)
target_compile_definitions(wingbeat-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# Each folder of tests is one doctest suite and one CTest entry.
list(TRANSFORM test_sources REPLACE "^.*/([^/]+)/[^/]+$" "\\1" OUTPUT_VARIABLE suites)
list(REMOVE_DUPLICATES suites)
foreach(suite IN LISTS suites)
  add_test(NAME ${suite} COMMAND wingbeat-tests --test-suite=${suite})
  set_tests_properties(${suite} PROPERTIES LABELS doctest FAIL_REGULAR_EXPRESSION "test cases: +0 \\| +0 passed")
endforeach()

file(GLOB folder_lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER folder_lists EXCLUDE REGEX "/support/CMakeLists.txt$")
foreach(folder_list IN LISTS folder_lists)
  get_filename_component(folder ${folder_list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
