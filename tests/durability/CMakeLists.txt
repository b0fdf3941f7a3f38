mayfly_suite(durability mayfly_test_simulation)
target_compile_definitions(durability-tests PRIVATE FORMAT_1="${CMAKE_CURRENT_SOURCE_DIR}/format-1")
