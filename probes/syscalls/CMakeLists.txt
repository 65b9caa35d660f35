slowdiff_part(probes_syscalls . USES probes_environment probes_process probes_stacks)

# The names of system calls come from the kernel's headers, so they suit any architecture.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/numbers.c CONTENT "#include <asm/unistd.h>\n")
execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E ${generated}/numbers.c
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+" names "${macros}")
list(SORT names)
list(TRANSFORM names REPLACE "#define __NR_(.+)" "{__NR_\\1, \"\\1\"},")
list(JOIN names "\n" table)
file(CONFIGURE OUTPUT ${generated}/syscall_names.inc CONTENT "${table}\n")
target_include_directories(probes_syscalls PRIVATE ${generated})
