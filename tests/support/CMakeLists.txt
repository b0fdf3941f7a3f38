file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mayfly_test_support STATIC ${sources})
target_include_directories(mayfly_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(mayfly_test_support PUBLIC mayfly_store)
