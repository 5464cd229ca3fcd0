# What is installed besides the targets, the CMake package, and cpack's archive.

include(CMakePackageConfigHelpers)
set(package lib/cmake/Histo)
configure_package_config_file(cmake/HistoConfig.cmake.in HistoConfig.cmake
  INSTALL_DESTINATION ${package})
write_basic_package_version_file(HistoConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES
  cmake/HistoAddLibrary.cmake
  ${PROJECT_BINARY_DIR}/HistoConfig.cmake
  ${PROJECT_BINARY_DIR}/HistoConfigVersion.cmake
  DESTINATION ${package})
install(EXPORT HistoTargets NAMESPACE Histo:: DESTINATION ${package})
install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY docs examples licenses DESTINATION share/histo)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/histo)

if(NOT HISTO_STATIC_LLVM)
  install(EXPORT HistoMLIRTargets NAMESPACE Histo:: DESTINATION ${package})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ DESTINATION include
    FILES_MATCHING PATTERN *.h.inc)
endif()

# In a build that has histo's targets, find_package(Histo) has nothing to do.
file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/HistoConfig.cmake
  CONTENT "")
file(COPY ${PROJECT_BINARY_DIR}/HistoConfigVersion.cmake
  DESTINATION ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR})

if(PROJECT_IS_TOP_LEVEL AND HISTO_STATIC_LLVM)
  set(CPACK_GENERATOR TXZ)
  set(CPACK_PACKAGE_FILE_NAME histo)
  set(CPACK_THREADS 0)
  set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} histo ALL / ${PROJECT_BINARY_DIR} histo Checks /)
  include(CPack)
endif()
