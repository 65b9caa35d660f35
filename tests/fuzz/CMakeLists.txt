# Built only by ./dev fuzz, which compiles the whole tree with Clang's coverage instrumentation.
if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  return()
endif()

function(slowdiff_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
endfunction()

slowdiff_fuzzer(document reports_import reports_compare reports_render)
slowdiff_fuzzer(folder reports_import)
slowdiff_fuzzer(run_order reports_import)
slowdiff_fuzzer(scenario scenarios)
slowdiff_fuzzer(quantity support)
slowdiff_fuzzer(secrets support)
slowdiff_fuzzer(shell support)
target_sources(shell_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/app/suites/shell_line.cpp)
slowdiff_fuzzer(names support)
target_sources(names_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/app/suites/printed_names.cpp)
slowdiff_fuzzer(source probes_stacks reports_findings)
target_sources(source_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/app/sources/brace_statements.cpp
               ${PROJECT_SOURCE_DIR}/app/sources/tokens.cpp)
