mayfly_layer(resp)
target_link_libraries(mayfly_resp PUBLIC fmt::fmt FastFloat::fast_float absl::strings)
