# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(programs mayfly-server mayfly-cli mayfly-bench)
install(TARGETS ${programs} COMPONENT programs RUNTIME_DEPENDENCY_SET libraries)

# Debian's C++ runtime is older than the compiler's, so the programs carry their own. Linking it
# statically would put two in each process, since CAF and fmt load one too.
set(runtime_folder ${CMAKE_INSTALL_LIBDIR}/mayfly)
set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN/../${runtime_folder})
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${runtime_folder} COMPONENT programs
        PRE_INCLUDE_REGEXES "^libstdc\\+\\+" "^libgcc_s" PRE_EXCLUDE_REGEXES .)

install(TARGETS mayfly_client EXPORT mayfly-targets FILE_SET HEADERS)
install(FILES cmake/debian/mayfly.service DESTINATION lib/systemd/system)
# It lies outside the prefix, so only the package and those who ask for it get it.
install(FILES cmake/debian/mayfly.conf DESTINATION /etc/mayfly COMPONENT configuration
        EXCLUDE_FROM_ALL)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mayfly)
write_basic_package_version_file(mayfly-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT mayfly-targets NAMESPACE mayfly:: DESTINATION ${package_folder})
install(FILES cmake/mayfly-config.cmake cmake/caf.cmake
              ${PROJECT_BINARY_DIR}/mayfly-config-version.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} mayfly ALL /
                                 ${PROJECT_BINARY_DIR} mayfly configuration /)
set(CPACK_PACKAGE_CONTACT "Mayfly developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Key store for Redis clients and CAF actors")
set(CPACK_PACKAGE_DESCRIPTION
    "The server, its command-line client, a load client, and the C++ client library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcaf-dev (>= 0.17.6), libssl-dev")
foreach(script postinst prerm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/${script})
endforeach()
list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/conffiles)
include(CPack)
