# Programs and modules are installed beside their targets. This is everything else.
include(CMakePackageConfigHelpers)

install(FILES kernels/include/slowdiff/plugin.h DESTINATION include/slowdiff)
set_target_properties(slowdiff_plugin PROPERTIES EXPORT_NAME plugin)
install(TARGETS slowdiff_plugin EXPORT slowdiff)
install(EXPORT slowdiff NAMESPACE slowdiff:: FILE slowdiff-config.cmake
        DESTINATION share/cmake/slowdiff)
write_basic_package_version_file(slowdiff-config-version.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/slowdiff-config-version.cmake DESTINATION share/cmake/slowdiff)

file(GLOB schemas CONFIGURE_DEPENDS scenarios/*.schema.json reports/*/*.schema.json)
install(FILES ${schemas} DESTINATION share/slowdiff/schemas)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/slowdiff OPTIONAL)
install(FILES LICENSE DESTINATION share/doc/slowdiff RENAME copyright)
install(DIRECTORY docs examples DESTINATION share/doc/slowdiff USE_SOURCE_PERMISSIONS)

# The executable writes these from its own table of commands, so they cannot drift from it.
function(install_generated kind destination)
  set(file ${PROJECT_BINARY_DIR}/generated/${destination})
  cmake_path(GET file PARENT_PATH folder)
  add_custom_command(OUTPUT ${file} DEPENDS slowdiff
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND slowdiff generate ${kind} > ${file})
  add_custom_target(generated_${kind} ALL DEPENDS ${file})
endfunction()
install_generated(man man/man1/slowdiff.1)
install_generated(bash bash-completion/completions/slowdiff)
install_generated(zsh zsh/site-functions/_slowdiff)
install_generated(fish fish/vendor_completions.d/slowdiff.fish)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/ DESTINATION share)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES OFF)  # findings name the functions of the built-ins
set(CPACK_PACKAGE_CONTACT "slowdiff maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmark gate and profiler for CPU and GPU code")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Measures commands, Python code and C or CUDA kernels, says whether they got\nslower, and why.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, python3")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PrepareDebian.cmake)
include(CPack)
