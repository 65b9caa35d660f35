add_library(slowdiff_plugin INTERFACE)
target_include_directories(slowdiff_plugin INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

# What the CPU and CUDA versions of the built-ins share.
add_library(kernels_shared STATIC common/placement.cpp common/posix.cpp common/workload.cpp)
target_include_directories(kernels_shared PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
target_link_libraries(kernels_shared PUBLIC slowdiff_plugin Threads::Threads)

if(SLOWDIFF_HAS_CUDA)
  slowdiff_module(device_cuda SOURCES cuda/device.cpp cuda/nvml.cpp USES nvidia_cudart ${CMAKE_DL_LIBS})
  add_library(kernels_gpu STATIC cuda/gpu.cpp)
  target_link_libraries(kernels_gpu PUBLIC kernels_shared nvidia_cudart)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
endif()

# slowdiff_builtin(MODULE [RESETS] [SHARED file...] CPU file... [CUDA file...]): adds the current
# folder's built-in to MODULE_cpu.so and MODULE_cuda.so. RESETS has Workload::reset called.
function(slowdiff_builtin module)
  cmake_parse_arguments(PARSE_ARGV 1 arg "RESETS" "" "SHARED;CPU;CUDA")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  string(REPLACE _ - name ${folder})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS parameters.json sweep.json)
  file(READ parameters.json parameters)
  file(READ sweep.json sweep)
  set_property(GLOBAL APPEND_STRING PROPERTY catalogue.inc
    "{\"${name}\", \"${module}\", R\"json(${parameters})json\", R\"json(${sweep})json\"},\n")
  set_property(GLOBAL APPEND_STRING PROPERTY builtins.hpp
    "namespace slowdiff::kernels::${folder} { MakeWorkload make_cpu, make_cuda; }\n")
  target_sources(kernels_shared PRIVATE ${arg_SHARED})
  serve_builtin(cpu kernels_shared ${arg_CPU})
  if(SLOWDIFF_HAS_CUDA AND arg_CUDA)
    serve_builtin(cuda kernels_gpu ${arg_CUDA})
  endif()
endfunction()

macro(serve_builtin device library)
  set(target ${module}_${device})
  if(NOT TARGET ${target})
    slowdiff_module(${target} SOURCES ../common/entry.cpp USES ${library})
    target_compile_definitions(${target} PRIVATE SERVED_BUILTINS="kernels/${target}.inc")
    set_property(GLOBAL APPEND PROPERTY builtin_lists ${target}.inc)
  endif()
  target_sources(${target} PRIVATE ${ARGN})
  string(TOLOWER ${arg_RESETS} resets)
  set_property(GLOBAL APPEND_STRING PROPERTY ${target}.inc
    "{\"${name}\", plugin_for<${folder}::make_${device}, ${resets}>()},\n")
endmacro()

set_property(GLOBAL PROPERTY builtins.hpp "#include \"kernels/common/workload.hpp\"\n")
file(GLOB builtins CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(builtin IN LISTS builtins)
  cmake_path(GET builtin PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# The files that list the built-ins are written from what their folders declared.
get_property(lists GLOBAL PROPERTY builtin_lists)
foreach(list catalogue.inc builtins.hpp ${lists})
  get_property(text GLOBAL PROPERTY ${list})
  file(CONFIGURE OUTPUT ${list} CONTENT "@text@" @ONLY)
endforeach()
