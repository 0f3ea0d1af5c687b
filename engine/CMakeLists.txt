# Files, and NumPy's format. The command links these too.
file(GLOB files_sources CONFIGURE_DEPENDS files/*.cpp npy/*.cpp)
add_library(wingbeat_files STATIC ${files_sources})
target_include_directories(wingbeat_files PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(wingbeat_files PUBLIC ${wingbeat_fmt})

# Everything behind the C ABI. The tests and the benchmark link it directly.
set(planner_folders math mapping graph passes schedule cost search problem operators)
list(TRANSFORM planner_folders APPEND /* OUTPUT_VARIABLE planner_files)
list(TRANSFORM planner_folders APPEND /*.cpp OUTPUT_VARIABLE planner_code)
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cache/*.cpp common/*.cpp ${planner_code} emit/*.cpp
     runtime/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/runtime/starter/shipping/")
add_library(wingbeat_engine STATIC ${engine_sources})
target_include_directories(wingbeat_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(wingbeat_engine PUBLIC wingbeat_files ${wingbeat_fmt} Threads::Threads ${CMAKE_DL_LIBS})
# The host makes some tables to the same bits as a GPU.
target_compile_options(wingbeat_engine PRIVATE -ffp-contract=off)
target_link_libraries(wingbeat_engine PRIVATE nlohmann_json::nlohmann_json)

# The calibration is data, which cost/prediction.cpp includes as one string literal.
set(calibration ${CMAKE_CURRENT_SOURCE_DIR}/cost/calibration_sm90.bin)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${calibration})
file(READ ${calibration} calibration_bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" calibration_bytes ${calibration_bytes})
file(CONFIGURE OUTPUT data/calibration_sm90.inc CONTENT "\"@calibration_bytes@\"\n" @ONLY)
target_include_directories(wingbeat_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/data)

# Notes of the planner's choices are keyed by all that could change them.
file(GLOB_RECURSE planner_sources CONFIGURE_DEPENDS common/device_spec.* common/scalar.* ${planner_files}
     runtime/tuning/notes.*)
list(FILTER planner_sources EXCLUDE REGEX "/\\.[^/]*$|~$")
add_custom_command(
  OUTPUT planner_fingerprint.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${planner_sources}" -DOUTPUT=planner_fingerprint.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/runtime/tuning/fingerprint.cmake
  DEPENDS runtime/tuning/fingerprint.cmake ${planner_sources}
  COMMENT "Fingerprinting the planner"
  VERBATIM)
target_sources(wingbeat_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/planner_fingerprint.cpp)

# The folder's exports.map says what is exported. dlclose must not unload the code: threads' errors, the driver's state
# and a profiler's hooks all outlive the last plan.
function(wingbeat_shared_library target)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},--no-undefined,-z,nodelete)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                             LINK_DEPENDS ${exports})
endfunction()

add_subdirectory(device)
add_subdirectory(runtime/starter/shipping)
add_subdirectory(api)

if(WINGBEAT_BUILD_DISTRIBUTED AND NOT SKBUILD)
  add_subdirectory(distributed)
endif()
