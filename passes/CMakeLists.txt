ge_add_part(ge_passes *.c)
