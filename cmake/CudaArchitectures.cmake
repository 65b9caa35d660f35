# Sets CMAKE_CUDA_ARCHITECTURES for CMAKE_CUDA_COMPILER, unless the caller has chosen.
if(DEFINED CMAKE_CUDA_ARCHITECTURES OR NOT "$ENV{CUDAARCHS}" STREQUAL "")
  return()
endif()

if(SLOWDIFF_ONE_ARCHITECTURE)
  set(CMAKE_CUDA_ARCHITECTURES 75)  # the oldest, so that every card can compile its PTX
  return()
endif()

# Other cards compile the PTX of 90 when they load it, but a driver cannot compile the PTX of a
# newer toolkit. So Blackwell gets machine code too, where the toolkit knows it.
set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known_architectures)
foreach(architecture 100 120)
  if(known_architectures MATCHES "sm_${architecture}\n")
    list(APPEND CMAKE_CUDA_ARCHITECTURES ${architecture}-real)
  endif()
endforeach()
