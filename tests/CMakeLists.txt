find_package(doctest REQUIRED)

add_custom_target(tests)
add_custom_target(benchmarks)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_include_directories(test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Tests are compiled far more often than their speed matters.
target_compile_options(test_main PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>)

# slowdiff_test(NAME FOLDER [USES target...]): build/tests/NAME_test, from FOLDER/*_test.cpp.
function(slowdiff_test name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE test_main fmt::fmt ${arg_USES})
  slowdiff_precompile(${name}_test tests <doctest/doctest.h>)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

slowdiff_test(support support USES support)
foreach(part model json stats trace import findings compare render)
  slowdiff_test(reports_${part} reports/${part} USES reports_${part})
endforeach()
foreach(part process environment syscalls stacks counts)
  slowdiff_test(probes_${part} probes/${part} USES probes_${part})
endforeach()
slowdiff_test(scenarios scenarios USES scenarios)
slowdiff_test(app_doctor app/doctor USES app)

# Folders whose tests need more than one library describe themselves.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt probes/tracing/*/CMakeLists.txt
     benchmarks/*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
