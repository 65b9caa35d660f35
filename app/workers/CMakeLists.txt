# The workers. Each is a program of its own.

add_executable(slowdiff-worker native/main.cpp native/host.cpp protocol/serve.cpp)
target_link_libraries(slowdiff-worker PRIVATE probes_process slowdiff_plugin ${CMAKE_DL_LIBS})

add_executable(slowdiff-stepper stepper/main.cpp stepper/stepped_program.cpp launcher/shell_log.cpp
               protocol/serve.cpp)
target_link_libraries(slowdiff-stepper PRIVATE probes_process util)

# Never sanitised: it shares its memory with the child that it starts.
add_executable(slowdiff-launcher launcher/main.cpp launcher/command.cpp
               launcher/marked_output.cpp launcher/output_digest.cpp launcher/shell_log.cpp
               protocol/serve.cpp
               ../../probes/process/message.cpp ../../support/descriptor.cpp
               ../../support/find_program.cpp ../../support/strings.cpp)
target_include_directories(slowdiff-launcher PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(slowdiff-launcher PRIVATE -fno-sanitize=all)
target_link_options(slowdiff-launcher PRIVATE -static -Wl,--gc-sections -fno-sanitize=all)

# Loaded into the user's shells, so it needs the C library alone.
add_library(shell_watch MODULE shell_watch/shell_watch.cpp)
target_include_directories(shell_watch PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(shell_watch PRIVATE -fno-sanitize=all -fno-exceptions)
target_link_options(shell_watch PRIVATE -fno-sanitize=all LINKER:--as-needed)
set_target_properties(shell_watch PROPERTIES PREFIX "" LINKER_LANGUAGE C
                      LIBRARY_OUTPUT_DIRECTORY ${SLOWDIFF_MODULE_DIR})
add_dependencies(slowdiff-launcher shell_watch)
add_dependencies(slowdiff-stepper shell_watch)

set_target_properties(slowdiff-worker slowdiff-stepper slowdiff-launcher PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${SLOWDIFF_MODULE_DIR})
install(TARGETS slowdiff-worker slowdiff-stepper slowdiff-launcher shell_watch
        DESTINATION ${SLOWDIFF_MODULE_INSTALL_DIR})

# Python's sampler, which Debian 12 lacks. Without it, findings name no line of Python.
set(SLOWDIFF_PY_SPY "" CACHE PATH "A folder that pip has installed py-spy into with --target")
set(py_spy_home ${SLOWDIFF_PY_SPY})
if(SKBUILD AND NOT py_spy_home)
  # pip has installed it for this build, under a prefix that is on the PATH.
  find_program(py_spy py-spy REQUIRED NO_CACHE)
  cmake_path(SET py_spy_home NORMALIZE ${py_spy}/../..)
endif()
set(licence py_spy-*.dist-info/licenses/LICENSE)
file(GLOB py_spy_licence ${py_spy_home}/${licence} ${py_spy_home}/lib/python3*/*-packages/${licence})
if(py_spy_home AND py_spy_licence)
  file(COPY ${py_spy_home}/bin/py-spy DESTINATION ${SLOWDIFF_MODULE_DIR})
  install(PROGRAMS ${py_spy_home}/bin/py-spy DESTINATION ${SLOWDIFF_MODULE_INSTALL_DIR})
  install(FILES ${py_spy_licence} DESTINATION share/doc/slowdiff RENAME copyright.py-spy)
endif()

file(GLOB python_files CONFIGURE_DEPENDS python/*.py)
file(MAKE_DIRECTORY ${SLOWDIFF_MODULE_DIR}/python)
foreach(file IN LISTS python_files)
  configure_file(${file} ${SLOWDIFF_MODULE_DIR}/python/ COPYONLY)
endforeach()
install(FILES ${python_files} DESTINATION ${SLOWDIFF_MODULE_INSTALL_DIR}/python)
# In a folder of its own, which goes on a program's PYTHONPATH.
configure_file(python/hook/sitecustomize.py ${SLOWDIFF_MODULE_DIR}/python/hook/sitecustomize.py COPYONLY)
install(FILES python/hook/sitecustomize.py DESTINATION ${SLOWDIFF_MODULE_INSTALL_DIR}/python/hook)

# In a folder of their own, which goes on a build's COMPILER_PATH.
foreach(name cc1 cc1plus)
  string(REPLACE plus "" script ../git/compiler_hooks/${name})
  configure_file(${script} ${SLOWDIFF_MODULE_DIR}/compiler_hooks/${name} COPYONLY)
  install(PROGRAMS ${script} RENAME ${name}
          DESTINATION ${SLOWDIFF_MODULE_INSTALL_DIR}/compiler_hooks)
endforeach()
