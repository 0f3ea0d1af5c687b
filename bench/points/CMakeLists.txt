if(NOT TARGET wingbeat_configurations)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/cuntt/support support)
endif()

add_executable(wingbeat-points main.cpp points.cpp)
target_link_libraries(wingbeat-points PRIVATE wingbeat_configurations)
target_compile_options(wingbeat-points PRIVATE -O1)
set_source_files_properties(points.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(WINGBEAT_BUILD_TESTS)
  add_test(NAME points COMMAND wingbeat-points "fwht fp32,warp-hybrid,8")
endif()
