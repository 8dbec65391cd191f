# Defines geflow::geflow (the library), geflow::fakes (for tests) and geflow::ge (the command).
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)

# The public headers include GLib's.
pkg_check_modules(geflow_glib QUIET IMPORTED_TARGET glib-2.0>=2.72)
if(NOT geflow_glib_FOUND)
  set(geflow_FOUND FALSE)
  set(geflow_NOT_FOUND_MESSAGE "geflow needs GLib 2.72 or later, with its headers")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/geflow-targets.cmake)
