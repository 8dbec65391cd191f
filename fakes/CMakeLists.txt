# The fakes see only what a user sees. The GoogleTest half is all in headers.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(geflow_fakes SHARED ${sources})
add_library(geflow::fakes ALIAS geflow_fakes)
set_target_properties(geflow_fakes PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                              EXPORT_NAME fakes)
target_include_directories(geflow_fakes
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(geflow_fakes PUBLIC geflow PRIVATE Threads::Threads)
