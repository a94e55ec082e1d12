# Uses ccache where it is installed, set up so that one checkout finds what
# another compiled.

find_program(TOSAC_CCACHE ccache)
if(NOT TOSAC_CCACHE OR NOT PROJECT_IS_TOP_LEVEL OR CMAKE_CXX_COMPILER_LAUNCHER
   OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

# A precompiled header holds absolute paths. So each checkout builds its own
# (that target exists already, without a launcher), and ccache hashes what went
# into it in its place.
set(header ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(SHA256 ${header} header_hash)
file(CONFIGURE
  OUTPUT ${PROJECT_BINARY_DIR}/CMakeFiles/TosacPrecompiled.dir/cmake_pch.hxx.pch.sum
  CONTENT "${header_hash} ${LLVM_PACKAGE_VERSION}\n")

set(CMAKE_CXX_COMPILER_LAUNCHER env
  CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 CCACHE_PCH_EXTSUM=1
  CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  ${TOSAC_CCACHE})

# CMake would also name the header's source, by a path that ccache hashes as is.
set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
