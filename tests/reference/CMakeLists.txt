add_test(NAME reference COMMAND mayfly-reference --check ${PROJECT_SOURCE_DIR}/docs)
