# CPack runs this on the staged files, just before it packs them.
set(staged ${CPACK_TEMPORARY_DIRECTORY}/usr)

# Debian's zsh looks here, and its man pages are compressed.
file(RENAME ${staged}/share/zsh/site-functions ${staged}/share/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${staged}/share/man/man1/slowdiff.1 COMMAND_ERROR_IS_FATAL ANY)

# CPACK_DEBIAN_PACKAGE_SHLIBDEPS would make CUDA a dependency, but without it only GPU cases skip.
file(GLOB binaries ${staged}/bin/* ${staged}/lib/slowdiff/*.so ${staged}/lib/slowdiff/*-worker)
list(FILTER binaries EXCLUDE REGEX "_(cuda|cupti)\\.so$")
set(scratch ${CPACK_TOPLEVEL_DIRECTORY}/dependencies)
file(WRITE ${scratch}/debian/control "")
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)  # by which it knows a package
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${binaries} WORKING_DIRECTORY ${scratch}
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
