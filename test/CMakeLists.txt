configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Folders that build programs of their own.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# The python3 on PATH must have the packages of test/requirements.txt.
add_test(NAME lit
  COMMAND python3 ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})
