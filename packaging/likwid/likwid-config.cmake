# SPDX-License-Identifier: MIT
# find_package(likwid) for pmctl's drop-in, with the target and the variables of LIKWID's own
# package. The only component is "marker", which defines LIKWID_PERFMON.

get_filename_component(LIKWID_ROOT_DIR "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
set(LIKWID_INCLUDE_DIR "${LIKWID_ROOT_DIR}/include")
set(LIKWID_INCLUDE_DIRS "${LIKWID_INCLUDE_DIR}")
set(LIKWID_INCLUDES "${LIKWID_INCLUDE_DIR}")
set(LIKWID_LIBRARY_DIRS "${LIKWID_ROOT_DIR}/lib")
set(LIKWID_LIBRARY "${LIKWID_LIBRARY_DIRS}/liblikwid.so")
set(LIKWID_LIBRARIES "${LIKWID_LIBRARY}")
set(LIKWID_FOUND TRUE)

if(NOT TARGET likwid::likwid)
  add_library(likwid::likwid SHARED IMPORTED)
  set_target_properties(likwid::likwid PROPERTIES
    IMPORTED_LOCATION "${LIKWID_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${LIKWID_INCLUDE_DIR}")
endif()

set(_likwid_name ${CMAKE_FIND_PACKAGE_NAME})
foreach(_likwid_component IN LISTS ${_likwid_name}_FIND_COMPONENTS)
  if(_likwid_component STREQUAL "marker")
    set(${_likwid_name}_marker_FOUND TRUE)
    set(LIKWID_COMPILE_DEFINITIONS -DLIKWID_PERFMON)
    set_target_properties(likwid::likwid PROPERTIES INTERFACE_COMPILE_DEFINITIONS LIKWID_PERFMON)
  elseif(${_likwid_name}_FIND_REQUIRED_${_likwid_component})
    set(${_likwid_name}_FOUND FALSE)
    set(${_likwid_name}_NOT_FOUND_MESSAGE
      "pmctl provides only the component marker, not ${_likwid_component}.")
  endif()
endforeach()
unset(_likwid_name)
