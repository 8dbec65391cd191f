# What `cmake --install` copies. No file names the prefix, so the whole tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/geflow)
set(pkg_config_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(ge PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
set_target_properties(geflow_fakes PROPERTIES INSTALL_RPATH $ORIGIN)
target_link_libraries(geflow INTERFACE $<INSTALL_INTERFACE:PkgConfig::geflow_glib>)

install(TARGETS geflow geflow_fakes ge EXPORT geflow-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ge/include/ dsl/include/ fakes/include/ TYPE INCLUDE)

install(EXPORT geflow-targets NAMESPACE geflow:: DESTINATION ${package_folder})
write_basic_package_version_file(geflow-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/geflow-config.cmake ${PROJECT_BINARY_DIR}/geflow-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/geflow.pc.in geflow.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/geflow.pc DESTINATION ${pkg_config_folder})
