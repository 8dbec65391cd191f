cmake_minimum_required(VERSION 3.22)
project(faked_session_test CXX)

find_package(geflow REQUIRED)
find_package(GTest REQUIRED)

enable_testing()
add_executable(session_test session_test.cc)
target_link_libraries(session_test PRIVATE geflow::fakes GTest::gtest_main)
add_test(NAME session_test COMMAND session_test)
