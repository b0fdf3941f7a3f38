# Never built: it gives the linter the example's flags.
add_executable(caf-client EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/caf-client/main.cpp)
target_link_libraries(caf-client PRIVATE mayfly::client)

add_test(NAME compose COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compose ${PROJECT_SOURCE_DIR}
                              $<TARGET_FILE:mayfly-server>)

# A sanitized library would not link into an ordinary project.
if(NOT MAYFLY_SANITIZE)
  add_test(NAME packaging
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()
