find_package(doctest REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(wingbeat-tests main.cpp ${test_sources})
target_link_libraries(wingbeat-tests PRIVATE wingbeat_engine doctest::doctest)
target_compile_options(wingbeat-tests PRIVATE -O1)
add_test(NAME wingbeat-tests COMMAND wingbeat-tests)
