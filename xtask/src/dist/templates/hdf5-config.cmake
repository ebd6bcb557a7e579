# The HDF5 C interface, from Pentad, for find_package(HDF5).
get_filename_component(_hdf5_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

set(HDF5_VERSION_STRING 2.2.0)
set(HDF5_INCLUDE_DIR "${_hdf5_prefix}/include")
set(HDF5_INCLUDE_DIRS "${HDF5_INCLUDE_DIR}")
set(HDF5_TOOLS_DIR "${_hdf5_prefix}/bin")
set(HDF5_PROVIDES_PARALLEL @PARALLEL@)
set(HDF5_ENABLE_PARALLEL @PARALLEL@)

foreach(_hdf5_name hdf5 hdf5_hl)
  if(NOT TARGET ${_hdf5_name}-shared)
    add_library(${_hdf5_name}-shared SHARED IMPORTED)
    set_target_properties(${_hdf5_name}-shared PROPERTIES
      IMPORTED_LOCATION "${_hdf5_prefix}/lib/lib${_hdf5_name}.so.320"
      IMPORTED_SONAME "lib${_hdf5_name}.so.320"
      INTERFACE_INCLUDE_DIRECTORIES "${HDF5_INCLUDE_DIR}")
  endif()
endforeach()
set_target_properties(hdf5_hl-shared PROPERTIES INTERFACE_LINK_LIBRARIES hdf5-shared)

set(HDF5_C_SHARED_LIBRARY hdf5-shared)
set(HDF5_HL_SHARED_LIBRARY hdf5_hl-shared)
foreach(_hdf5_part IN LISTS HDF5_FIND_COMPONENTS)
  if(_hdf5_part MATCHES "^(C|HL|shared)$")
    set(HDF5_${_hdf5_part}_FOUND TRUE)
    set(HDF5_shared_${_hdf5_part}_FOUND TRUE)
  elseif(HDF5_FIND_REQUIRED_${_hdf5_part})
    set(HDF5_FOUND FALSE)
    set(HDF5_NOT_FOUND_MESSAGE "Pentad has the components C, HL and shared, but not ${_hdf5_part}")
  endif()
endforeach()
