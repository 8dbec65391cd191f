file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ge ${sources})
target_link_libraries(ge PRIVATE geflow PkgConfig::JSON_C m)
