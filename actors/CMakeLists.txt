mayfly_layer(actors)
target_link_libraries(mayfly_actors PUBLIC mayfly_store spdlog::spdlog Threads::Threads ${CAF_CORE_LIBRARY})
# Otherwise Asio picks its allocator by which header a file included first, and one file frees with
# free() what another allocated with new.
target_compile_definitions(mayfly_actors PUBLIC ASIO_DISABLE_STD_ALIGNED_ALLOC)
