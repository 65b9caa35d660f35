# Workers and modules are found relative to the executable: here, or in lib/slowdiff once installed.
set(SLOWDIFF_MODULE_DIR ${PROJECT_BINARY_DIR}/modules)
set(SLOWDIFF_MODULE_INSTALL_DIR lib/slowdiff)

# slowdiff_precompile(TARGET GROUP [HEADER...]): precompiles these and the common headers, once for
# a group of targets with the same flags. No file may rely on that: clang-tidy reads each without.
function(slowdiff_precompile target group)
  # GCC forgets the pragmas by which libstdc++ turns these off for its strings.
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds -Wno-stringop-overread -Wno-stringop-overflow>)
  get_property(first GLOBAL PROPERTY precompiled_${group})
  if(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
    return()
  endif()
  set_property(GLOBAL PROPERTY precompiled_${group} ${target})
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <cmath> <filesystem> <functional>
                            <map> <memory> <optional> <set> <span> <string> <unordered_map>
                            <variant> <vector> <fmt/core.h> ${ARGN})
endfunction()

# slowdiff_part(NAME FOLDER [GROUP name] [USES target...]): a static library of every .cpp under
# FOLDER.
function(slowdiff_part name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "GROUP" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_USES})
  slowdiff_precompile(${name} parts${arg_GROUP})
endfunction()

# slowdiff_module(NAME SOURCES file... [USES target...]): modules/NAME.so, loaded at run time.
function(slowdiff_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(${name} MODULE ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  set_target_properties(${name} PROPERTIES PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON
                        LIBRARY_OUTPUT_DIRECTORY ${SLOWDIFF_MODULE_DIR})
  install(TARGETS ${name} LIBRARY DESTINATION ${SLOWDIFF_MODULE_INSTALL_DIR})
endfunction()

# slowdiff_embed(TARGET FILE...): `#include "FILE.inc"` gives the file's text as a string literal.
function(slowdiff_embed target)
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${file} text)
    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/${file}.inc
         CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
