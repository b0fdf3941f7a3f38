mayfly_layer(store)
target_link_libraries(mayfly_store
  PUBLIC mayfly_resp absl::flat_hash_map absl::flat_hash_set absl::node_hash_map absl::btree absl::inlined_vector
  PRIVATE libcuckoo::libcuckoo PkgConfig::xxhash)
set_source_files_properties(commands/info.cpp PROPERTIES
  COMPILE_DEFINITIONS MAYFLY_VERSION="${PROJECT_VERSION}")

target_link_libraries(mayfly_store PRIVATE
  PkgConfig::lua ${LUA_CJSON_LIBRARY} ${LUA_BITOP_LIBRARY} PkgConfig::crypto absl::strings spdlog::spdlog)
set_source_files_properties(lua/cmsgpack.cpp PROPERTIES COMPILE_DEFINITIONS MSGPACK_NO_BOOST)

target_link_libraries(mayfly_store PRIVATE PkgConfig::lzf PkgConfig::isal)

# These are the path of a plain request. Inlining across them takes 4% off a SET, and doing so for
# all files would make each test program slow to link. With fat objects, `ar` needs no plugin.
set(optimised "$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>")
set_property(SOURCE
  arguments.cpp command.cpp hashing.cpp commands/deadlines.cpp commands/strings.cpp
  keyspace/cuckoo_table.cpp keyspace/entry.cpp keyspace/keyspace.cpp keyspace/roster.cpp
  limit/allowance.cpp limit/demand.cpp run/admission.cpp run/batch.cpp run/lanes.cpp run/workspace.cpp
  PROPERTY COMPILE_OPTIONS "$<${optimised}:-O3;-flto;-ffat-lto-objects>")
target_link_options(mayfly_store INTERFACE "$<${optimised}:-flto=auto>")
