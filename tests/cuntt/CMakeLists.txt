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

# Some systems have the toolkit's headers on the compiler's own path, which would hide a need for them.
set(plain_includes -nostdinc -I${PROJECT_SOURCE_DIR}/include)
foreach(folder IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  if(NOT EXISTS ${folder}/cuda_runtime_api.h OR EXISTS ${folder}/stdio.h)
    list(APPEND plain_includes -isystem ${folder})
  endif()
endforeach()
add_test(NAME cuntt-without-toolkit
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only ${plain_includes} -include cuntt/butterfly.hpp
                 -include cuntt/ntt.hpp -x c++ /dev/null)
