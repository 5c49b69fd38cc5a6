# SPDX-License-Identifier: MIT
# A project that knows only LIKWID, in the two usual ways.
cmake_minimum_required(VERSION 3.11)
project(consumer C)

find_path(FOUND_HEADERS likwid.h)
find_library(FOUND_LIBRARY likwid)
add_executable(by-search ../likwid.c)
target_compile_definitions(by-search PRIVATE LIKWID_PERFMON)
target_include_directories(by-search PRIVATE ${FOUND_HEADERS})
target_link_libraries(by-search ${FOUND_LIBRARY})

find_package(likwid CONFIG REQUIRED COMPONENTS marker)
add_executable(by-package ../likwid.c)
target_link_libraries(by-package likwid::likwid)
