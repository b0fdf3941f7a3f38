# Each target is a file here. scripts/fuzz links each to libFuzzer; other builds replay them all.
set(targets requests replies globs commands scripts patterns log snapshot rdb config)

list(TRANSFORM targets APPEND .cpp OUTPUT_VARIABLE sources)
add_library(mayfly_fuzz_targets STATIC ${sources} target.cpp stored.cpp
            ../durability/workload.cpp ../simulation/memory_folder.cpp)
target_link_libraries(mayfly_fuzz_targets PUBLIC mayfly_test_support mayfly_config spdlog::spdlog PkgConfig::lua)
set_source_files_properties(target.cpp PROPERTIES
  COMPILE_DEFINITIONS MAYFLY_TESTS="${PROJECT_SOURCE_DIR}/tests")

foreach(name ${targets})
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL libfuzzer.cpp)
  target_compile_definitions(fuzz-${name} PRIVATE MAYFLY_TARGET=${name}_target)
  target_link_libraries(fuzz-${name} PRIVATE mayfly_fuzz_targets -fsanitize=fuzzer)
endforeach()

add_executable(replay-fuzzing replay.cpp)
set_target_properties(replay-fuzzing PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(replay-fuzzing PRIVATE mayfly_fuzz_targets)
add_test(NAME fuzz COMMAND replay-fuzzing)
