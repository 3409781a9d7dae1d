# SPDX-License-Identifier: Apache-2.0
# The installed package: find_package(Stiva).
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Stiva)
install(TARGETS stiva stiva_pool EXPORT StivaTargets FILE_SET HEADERS)
install(EXPORT StivaTargets NAMESPACE Stiva:: DESTINATION ${package_directory})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/StivaConfig.cmake.in StivaConfig.cmake
  INSTALL_DESTINATION ${package_directory})
# Every release accepts the programs written for an earlier one.
write_basic_package_version_file(StivaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/StivaConfig.cmake ${PROJECT_BINARY_DIR}/StivaConfigVersion.cmake
  DESTINATION ${package_directory})
