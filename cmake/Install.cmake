# `cmake --install`, the CMake package and the Debian package.

include(CMakePackageConfigHelpers)

# The programs find share/tosa-compile relative to bin/, so the layout is fixed.
set(package_folder share/cmake/TosaCompile)
set(header_folder include/tosa-compile)
set(TOSAC_LIBRARY_PACKAGES "libmlir-22-dev, llvm-22-dev, mlir-22-tools, nlohmann-json3-dev")

install(TARGETS tosa-compile tosa-compile-opt EXPORT TosaCompilePrograms DESTINATION bin)
install(DIRECTORY configs targets DESTINATION share/tosa-compile)
install(FILES README.md DESTINATION share/doc/tosa-compile)
install(DIRECTORY docs examples DESTINATION share/doc/tosa-compile
        PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)

get_property(libraries GLOBAL PROPERTY TOSAC_LIBRARIES)
install(TARGETS ${libraries} EXPORT TosaCompileLibraries
        ARCHIVE DESTINATION lib/tosa-compile INCLUDES DESTINATION ${header_folder})

# What these declare must keep working in every later release, so the rest stay behind.
foreach(header
    lib/Formats/ReadModel.h lib/Formats/WriteFlatbuffer.h
    lib/Lowering/ApplyScale.h lib/Lowering/Patterns.h
    lib/Offload/Timeline.h
    lib/Output/Bundle.h lib/Output/Emit.h
    lib/Placement/Cost.h
    lib/Report/Report.h
    lib/Rewrite/Decisions.h lib/Rewrite/Draft.h lib/Rewrite/OptionalRewrite.h
    lib/Rewrite/Patterns.h lib/Rewrite/Registry.h lib/Rewrite/Steering.h
    lib/Runtime/Bundle.h lib/Runtime/Emit.h
    lib/Support/Constants.h lib/Support/UpstreamPolicy.h
    lib/Target/CodegenProfile.h lib/Target/Cost/OpCost.h lib/Target/Profile.h
    lib/Target/RewriteNames.h lib/Target/Rewrites.def
    lib/Tosa/TosaBuilder.h
    pipelines/Compile.h pipelines/Config.h pipelines/Registration.h pipelines/Stages.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${header_folder}/${folder})
endforeach()

foreach(export TosaCompilePrograms TosaCompileLibraries)
  install(EXPORT ${export} NAMESPACE TosaCompile:: DESTINATION ${package_folder})
endforeach()
configure_package_config_file(cmake/TosaCompileConfig.cmake.in package/TosaCompileConfig.cmake
  INSTALL_DESTINATION ${package_folder} NO_SET_AND_CHECK_MACRO)
# A firmware project has 32-bit pointers and still uses the compiler.
write_basic_package_version_file(package/TosaCompileConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/TosaAddModel.cmake
              ${PROJECT_BINARY_DIR}/package/TosaCompileConfig.cmake
              ${PROJECT_BINARY_DIR}/package/TosaCompileConfigVersion.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tosa-compile)
set(CPACK_PACKAGE_CONTACT "The tosa-compile project" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Compiles TOSA models to machine code for CPUs, and prepares them for NPUs.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${LLVM_LIBRARY_DIR})
# --run --threads loads OpenMP. LLVM is named here because dpkg-shlibdeps misses it
# whenever it happens to try the -dev package's symlink first.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libgomp1, libllvm${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, ${TOSAC_LIBRARY_PACKAGES}")
include(CPack)
