# Unit tests link the library's parts, to reach what it does not export.
get_property(parts GLOBAL PROPERTY GE_PARTS)
file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
add_executable(unit_test ${tests})
target_include_directories(unit_test PRIVATE ${PROJECT_SOURCE_DIR}/ge)
target_link_libraries(unit_test PRIVATE ${parts} GTest::gtest_main)
target_compile_options(unit_test PRIVATE -O0)
add_test(NAME unit_test COMMAND unit_test)
