# Installs geflow, moves the installed tree, and uses it from there as a stranger would.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
set(libraries ${prefix}/${CMAKE_INSTALL_LIBDIR})
set(flags -Wall -Wextra -Wpedantic -Wno-missing-field-initializers $<$<BOOL:${GE_WERROR}>:-Werror>)
if(GE_SANITIZE)
  list(APPEND flags -fsanitize=${GE_SANITIZE} -fno-sanitize-recover=all)
endif()
list(JOIN flags " " flags)

add_test(NAME package_install
         COMMAND ${CMAKE_COMMAND} -D BUILD=${PROJECT_BINARY_DIR} -D PREFIX=${prefix}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/install_and_move.cmake)
set_tests_properties(package_install PROPERTIES FIXTURES_SETUP package)

function(ge_add_package_test name)
  add_test(NAME package_${name} COMMAND ${ARGN})
  set_tests_properties(package_${name} PROPERTIES FIXTURES_REQUIRED package)
endfunction()

ge_add_package_test(command ${prefix}/${CMAKE_INSTALL_BINDIR}/ge engines)
ge_add_package_test(exports ${CMAKE_CURRENT_SOURCE_DIR}/check_exports ${CMAKE_NM} ${libraries})
ge_add_package_test(pkg_config
  ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER} "CFLAGS=${flags}"
  ${CMAKE_CURRENT_SOURCE_DIR}/build_with_pkg_config ${libraries} ${PROJECT_SOURCE_DIR}/examples/demo.c)

foreach(example custom_pass custom_engine faked_session_test)
  ge_add_package_test(${example} ${CMAKE_CTEST_COMMAND}
    --build-and-test ${PROJECT_SOURCE_DIR}/examples/${example} ${example}
    --build-generator ${CMAKE_GENERATOR}
    --build-options --no-warn-unused-cli -DCMAKE_PREFIX_PATH=${prefix}
                    -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} "-DCMAKE_C_FLAGS=${flags}"
                    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${flags}"
    --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
endforeach()

# Never built: this gives clang-tidy the examples' compile commands.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/*.c ${PROJECT_SOURCE_DIR}/examples/*/*.cc)
add_library(ge_examples_to_lint OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(ge_examples_to_lint PRIVATE geflow::fakes GTest::gtest)
target_compile_definitions(ge_examples_to_lint PRIVATE PLUGIN="")
