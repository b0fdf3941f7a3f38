# The server and the benchmark take it from the client library, which has to carry it anyway.
target_sources(mayfly_client PRIVATE tls_context.cpp transport.cpp transport_scribe.cpp)
