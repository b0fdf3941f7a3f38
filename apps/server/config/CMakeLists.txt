file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mayfly_config STATIC ${sources})
target_include_directories(mayfly_config PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(mayfly_config PUBLIC mayfly_store)
