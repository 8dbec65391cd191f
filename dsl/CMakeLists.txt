ge_add_part(ge_dsl *.c)
