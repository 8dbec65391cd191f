# The oracle rounds as its source reads, and its integers wrap.
ge_add_part(ge_reference reference/*.c)
target_compile_options(ge_reference PRIVATE -ffp-contract=off -fwrapv)

ge_add_part(ge_cpu cpu/*.c)

# The vector routines are written once, and built for each instruction set.
function(ge_add_cpu_level level)
  ge_add_part(ge_cpu_${level} cpu/vector/*.c)
  target_compile_definitions(ge_cpu_${level} PRIVATE LEVEL=${level} LEVEL_HEADER="${level}.h")
  target_compile_options(ge_cpu_${level} PRIVATE -ffp-contract=fast -fno-math-errno ${ARGN})
endfunction()

ge_add_cpu_level(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  ge_add_cpu_level(avx2 -mavx2 -mfma)
  ge_add_cpu_level(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
endif()
