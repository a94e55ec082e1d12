# How every C++ target of the project is built.

# Offers `target` to other projects as TosaCompile::<name>, whether they fetch
# this one or find it installed.
function(tosac_export target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(TosaCompile::${name} ALIAS ${target})
  else()
    add_library(TosaCompile::${name} ALIAS ${target})
    set_property(GLOBAL APPEND PROPERTY TOSAC_LIBRARIES ${target})
  endif()
endfunction()

# What anyone who includes our headers needs.
add_library(TosacBase INTERFACE)
tosac_export(TosacBase Base)
target_compile_features(TosacBase INTERFACE cxx_std_20)
target_include_directories(TosacBase INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(TosacBase SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}> ${MLIR_INCLUDE_DIRS})
target_link_libraries(TosacBase INTERFACE MLIR LLVM)

if(TOSAC_SANITIZE)
  # The vptr and function checks need type information from MLIR's libraries.
  set(sanitize -fsanitize=address,undefined -fno-sanitize=vptr,function
               -fno-sanitize-recover=all)
  target_compile_options(TosacBase INTERFACE ${sanitize})
  target_link_options(TosacBase INTERFACE ${sanitize})
endif()

# Applies the project's own compiler settings to `target`. A precompiled header
# can only be shared between targets whose settings are the same.
function(tosac_set_options target)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  # With this much of MLIR included, g++ cannot check indentation, and says so for every file.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-unused-parameter
    $<$<CXX_COMPILER_ID:GNU>:-Wno-misleading-indentation>
    -Wno-missing-field-initializers $<$<BOOL:${TOSAC_WERROR}>:-Werror>)
  target_link_libraries(${target} PUBLIC TosacBase)
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(TosacPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
tosac_set_options(TosacPrecompiled)
target_precompile_headers(TosacPrecompiled PRIVATE <cmake/Precompiled.h>)
set_target_properties(TosacPrecompiled PROPERTIES UNITY_BUILD OFF)

# Every source may include any library's generated headers.
add_custom_target(TosacGenerated)

function(tosac_configure target)
  tosac_set_options(${target})
  target_precompile_headers(${target} REUSE_FROM TosacPrecompiled)
  add_dependencies(${target} TosacGenerated)
endfunction()

# Runs mlir-tblgen on `source`; the remaining arguments are its flags.
function(tosac_tablegen source output)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} VERBATIM
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} --write-if-changed
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  string(MAKE_C_IDENTIFIER Tosac${folder}_${output} target)
  add_custom_target(${target} DEPENDS ${output})
  add_dependencies(TosacGenerated ${target})
endfunction()

# Adds the library Tosac<name>. A Passes.td beside it becomes Passes.h.inc.
function(tosac_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK;LINK_PRIVATE")
  add_library(Tosac${name} STATIC ${arg_SOURCES})
  tosac_configure(Tosac${name})
  tosac_export(Tosac${name} ${name})
  target_link_libraries(Tosac${name} PUBLIC ${arg_LINK} PRIVATE ${arg_LINK_PRIVATE})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/Passes.td)
    tosac_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name ${name})
  endif()
endfunction()

# Keeps TosaCompile::<name> of an earlier release, for the libraries that hold its code now.
function(tosac_add_former_name name)
  add_library(Tosac${name} INTERFACE)
  tosac_export(Tosac${name} ${name})
  target_link_libraries(Tosac${name} INTERFACE ${ARGN})
endfunction()

# Adds a program in bin/.
function(tosac_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  tosac_configure(${name})
  tosac_export(${name} ${name})
  # CMake would compile a program with -fPIE, which the shared header rejects.
  set_target_properties(${name} PROPERTIES
    INSTALL_RPATH ${LLVM_LIBRARY_DIR}
    POSITION_INDEPENDENT_CODE OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_compile_options(${name} PRIVATE -fPIC)
  # For plugins. ENABLE_EXPORTS would make the installed program depend on MLIR's package.
  target_link_options(${name} PRIVATE -rdynamic)
  target_link_libraries(${name} PRIVATE ${arg_LINK})
endfunction()
