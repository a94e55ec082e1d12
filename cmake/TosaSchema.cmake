# Finds tosa.fbs, the schema of .tosa files, which is Arm's and is not kept here.
# In order: TOSAC_TOSA_SCHEMA, the pinned tosa-tools package if the Python on
# PATH has it, and that package's wheel from pip.

set(TOSAC_TOSA_SCHEMA "" CACHE FILEPATH "A copy of tosa.fbs from the tosa-tools package")
set(tosac_tosa_tools_version 2026.11.0)
set(tosac_schema_in_package tosa_tools/bin/tosa.fbs)

function(tosac_find_installed_schema python result)
  execute_process(
    COMMAND ${python} -c "from importlib.metadata import distribution
package = distribution('tosa-tools')
if package.version == '${tosac_tosa_tools_version}':
    print(package.locate_file('${tosac_schema_in_package}'))"
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

# The schema is the same in every wheel, so one fixed wheel serves any machine.
function(tosac_download_schema python folder result)
  message(STATUS "Downloading tosa-tools ${tosac_tosa_tools_version} for its schema")
  execute_process(
    COMMAND ${python} -m pip download --quiet --no-deps --only-binary=:all:
            --python-version=3.11 --platform=manylinux_2_28_x86_64
            --dest ${folder} tosa-tools==${tosac_tosa_tools_version}
    ERROR_VARIABLE log)
  file(GLOB wheel ${folder}/tosa_tools-${tosac_tosa_tools_version}-*.whl)
  if(NOT wheel)
    message(FATAL_ERROR
      "pip could not download tosa-tools ${tosac_tosa_tools_version}:\n${log}"
      "Install python3-pip, or set -DTOSAC_TOSA_SCHEMA to a copy of that "
      "package's ${tosac_schema_in_package}.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder} PATTERNS ${tosac_schema_in_package})
  file(REMOVE ${wheel})
  set(${result} ${folder}/${tosac_schema_in_package} PARENT_SCOPE)
endfunction()

# Sets `result` to the schema's path. What it finds is kept in the build folder,
# so that later builds need neither the package nor the network.
function(tosac_find_tosa_schema result)
  if(TOSAC_TOSA_SCHEMA)
    if(NOT EXISTS ${TOSAC_TOSA_SCHEMA})
      message(FATAL_ERROR "TOSAC_TOSA_SCHEMA names no file: ${TOSAC_TOSA_SCHEMA}")
    endif()
    set(${result} ${TOSAC_TOSA_SCHEMA} PARENT_SCOPE)
    return()
  endif()

  set(folder ${PROJECT_BINARY_DIR}/tosa-tools-${tosac_tosa_tools_version})
  if(NOT EXISTS ${folder}/tosa.fbs)
    find_program(python NAMES python3 python NO_CACHE REQUIRED)
    file(MAKE_DIRECTORY ${folder})
    tosac_find_installed_schema(${python} found)
    if(NOT EXISTS "${found}")
      tosac_download_schema(${python} ${folder} found)
    endif()
    file(COPY_FILE ${found} ${folder}/tosa.fbs)
  endif()
  set(${result} ${folder}/tosa.fbs PARENT_SCOPE)
endfunction()
