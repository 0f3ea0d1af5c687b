add_subdirectory(support)
target_link_libraries(wingbeat-tests PRIVATE wingbeat_configurations)

add_executable(wingbeat-cuntt-sweep sweep.cpp)
target_link_libraries(wingbeat-cuntt-sweep PRIVATE wingbeat_configurations)
target_compile_options(wingbeat-cuntt-sweep PRIVATE -O0)

# Built here as well as from an installation, so that it can run where there is no compiler.
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart)
  add_executable(wingbeat-cuntt-names outside/every_name.cpp)
  target_link_libraries(wingbeat-cuntt-names PRIVATE cuButterfly::cuButterfly)
  target_compile_options(wingbeat-cuntt-names PRIVATE -O0)
  set_target_properties(wingbeat-cuntt-names PROPERTIES CXX_STANDARD 17)
endif()
