# System tests see only what a user sees: the shared library and the command.
add_library(ge_test_support STATIC net.cc)
target_link_libraries(ge_test_support PUBLIC geflow::fakes GTest::gtest_main)
target_compile_definitions(ge_test_support PUBLIC GE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}")

# A program for each NAME_test.cc, with NAME_shim.c if the test has a C half.
file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
foreach(test ${tests})
  cmake_path(GET test STEM name)
  string(REGEX REPLACE "_test.cc$" "_shim.c" shim ${test})
  file(GLOB shim CONFIGURE_DEPENDS ${shim})
  add_executable(${name} ${test} ${shim})
  target_link_libraries(${name} PRIVATE ge_test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_compile_options(ge_test_support PUBLIC -O0)

foreach(name cli_test explain_test)
  add_dependencies(${name} ge)
  target_compile_definitions(${name} PRIVATE GE_COMMAND="$<TARGET_FILE:ge>")
  target_link_libraries(${name} PRIVATE PkgConfig::JSON_C)
endforeach()

add_library(wrong_plugin MODULE wrong_plugin.c)
target_link_libraries(wrong_plugin PRIVATE geflow)
add_dependencies(explain_test wrong_plugin)
target_compile_definitions(explain_test PRIVATE GE_WRONG_PLUGIN="$<TARGET_FILE:wrong_plugin>")

add_subdirectory(plugins)
add_subdirectory(package)
