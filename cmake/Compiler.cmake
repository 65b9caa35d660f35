if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_program(CCACHE ccache)
if(CCACHE)
  # Without the sloppiness and the option, ccache keeps nothing that uses a precompiled header.
  foreach(language C CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  endforeach()
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>
                      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Designated initialisers leave fields at their defaults on purpose, and GCC 12's -Wrestrict
# misfires on std::string. Frame pointers give sampled stacks their callers.
set(host_options -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
    -fno-omit-frame-pointer $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It misfires on each reference that comes through a temporary view, such as a Field.
  list(APPEND host_options $<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
endif()
if(SLOWDIFF_WERROR)
  list(APPEND host_options -Werror)
endif()
if(SLOWDIFF_PORTABLE)
  # The libstdc++ of an old system lacks much of C++20. Ours stays hidden from users' plugins.
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--as-needed)
endif()
if(SLOWDIFF_SANITIZE)
  list(APPEND host_options -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_options}>")
