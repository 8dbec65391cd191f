# Libraries for the tests to load, each from one file.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_library(plugin_${name} MODULE ${source})
  target_link_libraries(plugin_${name} PRIVATE geflow)
  add_dependencies(pass_api_test plugin_${name})
endforeach()
target_compile_definitions(pass_api_test PRIVATE GE_TEST_PLUGINS="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
