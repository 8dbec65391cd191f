# The move breaks whatever remembers where it was installed.
file(REMOVE_RECURSE ${PREFIX} ${PREFIX}-at-first)
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${PREFIX}-at-first
                COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${PREFIX}-at-first ${PREFIX})
