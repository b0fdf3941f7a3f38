mayfly_layer(net client http transport)
target_link_libraries(mayfly_net PUBLIC mayfly_actors mayfly::client)
