find_package(Catch2 2 REQUIRED)

if(MAYFLY_FUZZ)
  # Only the product's branches should steer the search.
  add_compile_options(-fno-sanitize=fuzzer-no-link)
else()
  # Tests spend their time in the product, so optimising them would only slow the build.
  add_compile_options(-O0)
endif()

add_library(mayfly_test_main STATIC main.cpp)
target_include_directories(mayfly_test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(mayfly_test_main PUBLIC Catch2::Catch2 PRIVATE mayfly_store)

# Makes the current folder the test program <name>-tests, linked to the given libraries.
function(mayfly_suite name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}-tests ${sources})
  set_target_properties(${name}-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name}-tests PRIVATE mayfly_test_main ${ARGN})
  add_test(NAME ${name} COMMAND ${name}-tests)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
