include_guard(GLOBAL)
cmake_policy(VERSION 3.20...3.25)

# tosa_add_model(NAME <name> MODEL <file> [TARGET <profile>] [CONFIG <config>]
#                [INPUT_SHAPES <shape>...] [THREADS <n>] [VELA] [OPTIONS <flag>...])
#
# Adds the static library <name>, with the header <name>.h and the functions
# <name>_run and so on. docs/embedding.md describes the arguments.
function(tosa_add_model)
  cmake_parse_arguments(PARSE_ARGV 0 arg "VELA"
    "NAME;MODEL;TARGET;CONFIG;THREADS" "INPUT_SHAPES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tosa_add_model: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "tosa_add_model: no value follows ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_NAME OR NOT DEFINED arg_MODEL)
    message(FATAL_ERROR "tosa_add_model needs NAME and MODEL")
  elseif(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR
      "tosa_add_model: NAME '${arg_NAME}' prefixes C functions, so it must be a C identifier")
  elseif(CMAKE_CROSSCOMPILING AND NOT DEFINED arg_TARGET)
    message(FATAL_ERROR
      "tosa_add_model: a cross build needs TARGET, since the default is the machine that builds")
  endif()

  cmake_path(ABSOLUTE_PATH arg_MODEL)
  set(flags --name=${arg_NAME})
  foreach(key TARGET CONFIG THREADS)
    if(DEFINED arg_${key})
      string(TOLOWER ${key} flag)
      set(value "${arg_${key}}")
      if(value MATCHES "\\.json$")
        cmake_path(ABSOLUTE_PATH value)
      endif()
      list(APPEND flags "--${flag}=${value}")
    endif()
  endforeach()
  if(arg_VELA)
    list(APPEND flags --vela)
  endif()
  list(TRANSFORM arg_INPUT_SHAPES PREPEND --input-shape=)

  # The depfile names each profile and config that was read, through `extends`.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.model")
  set(stem "${folder}/${arg_NAME}")
  add_custom_command(OUTPUT "${stem}.o" "${stem}.h"
    COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
    COMMAND TosaCompile::tosa-compile "${arg_MODEL}" ${flags} ${arg_INPUT_SHAPES} ${arg_OPTIONS}
            --emit=object -o "${stem}.o" "--depfile=${stem}.d"
    DEPENDS "${arg_MODEL}" TosaCompile::tosa-compile
    DEPFILE "${stem}.d"
    COMMENT "Compiling the model ${arg_NAME}"
    VERBATIM)

  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(language CXX)
  if(C IN_LIST languages)
    set(language C)
  endif()
  add_library(${arg_NAME} STATIC "${stem}.o" "${stem}.h")
  set_target_properties(${arg_NAME} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${arg_NAME} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${arg_NAME} INTERFACE m)
  if(arg_THREADS GREATER 1)
    find_package(OpenMP REQUIRED COMPONENTS ${language})
    target_link_libraries(${arg_NAME} INTERFACE OpenMP::OpenMP_${language})
  endif()
endfunction()
