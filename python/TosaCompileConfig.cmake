# find_package(TosaCompile) for the wheel, which has tosa_add_model and the command.

if(NOT TARGET TosaCompile::tosa-compile)
  get_filename_component(_tosac_command ${CMAKE_CURRENT_LIST_DIR}/../../../bin/tosa-compile ABSOLUTE)
  add_executable(TosaCompile::tosa-compile IMPORTED)
  set_target_properties(TosaCompile::tosa-compile PROPERTIES IMPORTED_LOCATION "${_tosac_command}")
  unset(_tosac_command)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/TosaAddModel.cmake)
set(TosaCompile_Compiler_FOUND TRUE)

if(TosaCompile_FIND_REQUIRED_Libraries)
  set(TosaCompile_FOUND FALSE)
  set(TosaCompile_NOT_FOUND_MESSAGE "The wheel has no C++ libraries; install them from a build.")
endif()
