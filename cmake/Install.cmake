# What `cmake --install` copies, and the packages that `cpack` makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# CUDA's libraries may lie where the loader does not look. A search path that CMake must rewrite on installing
# ends in an empty entry, through which the built program would load libraries from the current folder.
set(search_path INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(brood PROPERTIES ${search_path})
install(TARGETS brood)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
# The manual links to these.
install(FILES apps/peer/genomes.py apps/peer/model.py DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps/peer)

if(TARGET brood_library)
  set(headers ${CMAKE_INSTALL_INCLUDEDIR}/brood)
  set_target_properties(brood_library PROPERTIES ${search_path})
  install(TARGETS brood_library EXPORT brood INCLUDES DESTINATION ${headers})
  install(DIRECTORY ga engine kernels DESTINATION ${headers} FILES_MATCHING PATTERN *.h
          PATTERN cpu EXCLUDE PATTERN cuda EXCLUDE PATTERN cudnn EXCLUDE)
  install(FILES apps/report/report.h DESTINATION ${headers}/apps/report)

  # The library asks nothing of its users, so its exported target is the whole package file.
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/brood)
  install(EXPORT brood NAMESPACE brood:: FILE broodConfig.cmake DESTINATION ${package})
  write_basic_package_version_file(broodConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/broodConfigVersion.cmake DESTINATION ${package})
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The brood project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The brood command, its C++ library and its manual.")
  # The dependencies are read from the binaries.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
