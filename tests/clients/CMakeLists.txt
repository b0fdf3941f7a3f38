# Runs a command in the given folder here, with a server of its own.
function(mayfly_clients folder)
  add_test(NAME clients-${folder}
    COMMAND /usr/bin/python3 -B ../with_server.py $<TARGET_FILE:mayfly-server> ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(clients-${folder} PROPERTIES TIMEOUT 180)
endfunction()

mayfly_clients(python /usr/bin/python3 -B -m unittest)
mayfly_clients(node node --test)
