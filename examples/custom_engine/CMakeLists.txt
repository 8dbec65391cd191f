cmake_minimum_required(VERSION 3.22)
project(custom_engine C CXX)

find_package(geflow REQUIRED)
add_library(npu npu.c kernels.c)
target_link_libraries(npu PUBLIC geflow::geflow)

enable_testing()
find_package(GTest REQUIRED)
add_executable(npu_test npu_test.cc)
target_link_libraries(npu_test PRIVATE npu geflow::fakes GTest::gtest_main)
add_test(NAME npu_test COMMAND npu_test)
