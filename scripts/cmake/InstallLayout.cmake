# SPDX-License-Identifier: Apache-2.0
# The kind of the libraries, where they are installed and how they find each other there.

if(PROJECT_IS_TOP_LEVEL)
  include(GNUInstallDirs)
else()
  # GNUInstallDirs would write to the cache, and so could move the parent project's own files.
  set(kinds BINDIR LIBDIR INCLUDEDIR DATADIR)
  set(defaults bin lib include share)
  foreach(kind default IN ZIP_LISTS kinds defaults)
    if(NOT CMAKE_INSTALL_${kind})
      set(CMAKE_INSTALL_${kind} ${default})
    endif()
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_${kind} BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
      OUTPUT_VARIABLE CMAKE_INSTALL_FULL_${kind})
  endforeach()
endif()

# A shared Stiva would hold a second copy of a static Kokkos, or fail to link.
if(BUILD_SHARED_LIBS AND TARGET Kokkos::kokkoscore)
  get_target_property(kokkos_kind Kokkos::kokkoscore TYPE)
  if(kokkos_kind STREQUAL "STATIC_LIBRARY")
    message(NOTICE "Stiva is built as a static library despite BUILD_SHARED_LIBS, because Kokkos is one.")
    set(BUILD_SHARED_LIBS OFF)
  endif()
endif()

if(BUILD_SHARED_LIBS)
  list(APPEND CMAKE_INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
endif()
