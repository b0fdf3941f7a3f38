# Writes the generated parts of docs/. It is a tool for developers, so it stays out of bin/.
add_executable(mayfly-reference main.cpp)
set_target_properties(mayfly-reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
target_link_libraries(mayfly-reference PRIVATE mayfly_store)
