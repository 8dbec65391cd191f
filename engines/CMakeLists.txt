# The oracle rounds as its source reads, and its integers wrap.
ge_add_part(ge_reference reference/*.c)
target_compile_options(ge_reference PRIVATE -ffp-contract=off -fwrapv)
