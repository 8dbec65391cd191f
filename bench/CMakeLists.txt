add_executable(compile_time compile_time.c)
target_link_libraries(compile_time PRIVATE geflow)
