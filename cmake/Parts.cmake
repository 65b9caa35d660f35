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

# slowdiff_unity(TARGET SOURCE...): compiles the files of each folder a few at a time. Most of the time
# goes on templates that they share. So a name that is private to a file must be unique in its folder.
function(slowdiff_unity target)
  set(files_per_unit 6)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes the files for headers.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    math(EXPR files_in_${folder} "0${files_in_${folder}} + 1")
    math(EXPR unit "(${files_in_${folder}} - 1) / ${files_per_unit}")
    string(MAKE_C_IDENTIFIER ${folder}_${unit} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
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
  slowdiff_unity(${name} ${sources})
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
