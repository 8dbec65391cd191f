cmake_minimum_required(VERSION 3.22)
project(custom_pass C CXX)

find_package(geflow REQUIRED)
add_library(log_softmax MODULE log_softmax.c)
target_link_libraries(log_softmax PRIVATE geflow::geflow)

enable_testing()
find_package(GTest REQUIRED)
add_executable(log_softmax_test log_softmax_test.cc)
target_link_libraries(log_softmax_test PRIVATE geflow::fakes GTest::gtest_main)
target_compile_definitions(log_softmax_test PRIVATE PLUGIN="$<TARGET_FILE:log_softmax>")
add_test(NAME log_softmax_test COMMAND log_softmax_test)

add_test(NAME the_command_loads_it COMMAND geflow::ge passes --plugin $<TARGET_FILE:log_softmax>)
set_tests_properties(the_command_loads_it PROPERTIES PASS_REGULAR_EXPRESSION log-softmax)
