# SPDX-License-Identifier: Apache-2.0
# Configures only if CMake finds a Kokkos that Stiva can use.
cmake_minimum_required(VERSION 3.23)
project(FindKokkos LANGUAGES CXX)
include(../RequireKokkos.cmake)
