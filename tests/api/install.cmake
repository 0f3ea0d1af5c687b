# Installs the build, moves the result, and uses it from a project outside.
file(REMOVE_RECURSE ${SCRATCH})
macro(run)
  execute_process(COMMAND ${ARGN} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endmacro()

run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/staged)
file(RENAME ${SCRATCH}/staged ${SCRATCH}/prefix)
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/outside -B ${SCRATCH}/build -G ${GENERATOR}
    -DCMAKE_PREFIX_PATH=${SCRATCH}/prefix)
run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
run(${SCRATCH}/build/from-c)
run(${SCRATCH}/build/from-cpp)
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/../cuntt/outside -B ${SCRATCH}/cuntt -G ${GENERATOR}
    -DCMAKE_PREFIX_PATH=${SCRATCH}/prefix)
run(${CMAKE_COMMAND} --build ${SCRATCH}/cuntt)
if(WITH_TOOLKIT)
  run(${SCRATCH}/cuntt/every-name)
endif()
if(WITH_COMMAND)
  run(${SCRATCH}/prefix/bin/wingbeat explain "fft 8 f32" --arch sm_90)
endif()
