include(find_cuda.cmake)

# Defines `function` of embedded.hpp to return every file under `folder`, and any that are named after it.
function(wingbeat_embed function folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/${folder}/*)
  list(FILTER files EXCLUDE REGEX "/\\.|~$")
  list(APPEND files ${ARGN})
  list(JOIN files "," joined)
  list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${joined} -DFUNCTION=${function} -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS embed.cmake ${files}
    COMMENT "Embedding ${folder}"
    VERBATIM)
  target_sources(wingbeat_embedded PRIVATE ${output})
endfunction()

# A target of its own, because a generated file belongs to the directory that generates it.
add_library(wingbeat_embedded OBJECT)
target_include_directories(wingbeat_embedded PRIVATE ${PROJECT_SOURCE_DIR})
set(number_headers double_word.hpp emulated_float.hpp exact_steps.hpp statistics.h tally.hpp)
list(TRANSFORM number_headers PREPEND include/wingbeat/)
wingbeat_embed(codelet_files codelets ${number_headers})
wingbeat_embed(twin_files engine/device/emulator/twin)

file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS *.cpp)
target_sources(wingbeat_engine PRIVATE ${device_sources} $<TARGET_OBJECTS:wingbeat_embedded>)
target_link_libraries(wingbeat_engine PRIVATE wingbeat_cuda_headers)
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
set_source_files_properties(${cuda_sources} TARGET_DIRECTORY wingbeat_engine
                            PROPERTIES COMPILE_DEFINITIONS "WINGBEAT_NVRTC_DIRECTORY=\"${nvrtc_directory}\"")
