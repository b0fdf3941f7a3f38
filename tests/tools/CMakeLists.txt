# The programs that operators already have, run against a server of their own.
add_test(NAME tools
  COMMAND /usr/bin/python3 -B ../clients/with_server.py $<TARGET_FILE:mayfly-server>
          /usr/bin/python3 -B -m unittest
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(tools PROPERTIES TIMEOUT 180)
