file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ge ${sources})
target_link_libraries(ge PRIVATE geflow PkgConfig::JSON_C m)

# The page of `ge explain --html`. Each file of page/ takes the place of its {{name}} in page.html,
# and the bytes of the whole go to page.inc.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
file(READ page/page.html page)
foreach(file ${page_files})
  cmake_path(GET file FILENAME name)
  file(READ ${file} contents)
  string(REPLACE "{{${name}}}" "${contents}" page "${page}")
endforeach()
string(HEX "${page}" page)
string(REGEX REPLACE "(..)" "0x\\1,\n" page "${page}")
file(CONFIGURE OUTPUT page.inc CONTENT "${page}")
target_include_directories(ge PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
