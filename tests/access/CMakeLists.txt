add_test(NAME access COMMAND /usr/bin/python3 -B -m unittest
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(access PROPERTIES TIMEOUT 300 ENVIRONMENT "PROGRAMS=${PROJECT_BINARY_DIR}/bin")
