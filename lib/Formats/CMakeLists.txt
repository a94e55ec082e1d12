include(${PROJECT_SOURCE_DIR}/cmake/TosaSchema.cmake)
tosac_find_tosa_schema(schema)

# The generated code must match the headers, so take the flatc that came with
# them and not the newer one that tosa-tools puts on PATH.
find_path(TOSAC_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)
find_program(TOSAC_FLATC flatc HINTS ${TOSAC_FLATBUFFERS_INCLUDE}/../bin REQUIRED)

# The schema's namespace would clash with MLIR's dialect, and with Arm's own
# library in a program that links both.
file(READ ${schema} text)
string(REPLACE "namespace tosa;" "namespace tosac.fb;" text "${text}")
file(CONFIGURE OUTPUT tosa.fbs CONTENT "${text}" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
add_custom_command(OUTPUT tosa_generated.h VERBATIM
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/tosa.fbs
  COMMAND ${TOSAC_FLATC} --cpp --scoped-enums --reflect-names --no-warnings tosa.fbs)
add_custom_command(OUTPUT tflite_generated.h VERBATIM DEPENDS Tflite/tflite.fbs
  COMMAND ${TOSAC_FLATC} --cpp --scoped-enums --no-warnings
          ${CMAKE_CURRENT_SOURCE_DIR}/Tflite/tflite.fbs)
add_custom_target(TosacSchema DEPENDS tosa_generated.h tflite_generated.h)
add_dependencies(TosacGenerated TosacSchema)

tosac_add_library(Formats
  SOURCES
    FlatbufferEncoding.cpp
    ReadFlatbuffer.cpp
    ReadMlir.cpp
    ReadModel.cpp
    Tflite/Activation.cpp
    Tflite/Arithmetic.cpp
    Tflite/Builder.cpp
    Tflite/Control.cpp
    Tflite/Conversion.cpp
    Tflite/Convolution.cpp
    Tflite/ExactFloats.cpp
    Tflite/File.cpp
    Tflite/FixedPoint.cpp
    Tflite/GraphFacts.cpp
    Tflite/Indexing.cpp
    Tflite/Layer.cpp
    Tflite/Layout.cpp
    Tflite/Lstm.cpp
    Tflite/Normalization.cpp
    Tflite/Quantization.cpp
    Tflite/ReadTflite.cpp
    Tflite/Recurrent.cpp
    Tflite/Reduction.cpp
    Tflite/Resize.cpp
    Tflite/ShortSigmoid.cpp
    Tflite/Slicing.cpp
    Tflite/Sparse.cpp
    Tflite/Tensor.cpp
    Tflite/Translator.cpp
    Upgrade/OpDraft.cpp
    Upgrade/StageText.cpp
    Upgrade/StagingDialect.cpp
    Upgrade/TightenLooseOps.cpp
    Upgrade/UpgradeOperands.cpp
    Upgrade/UpgradeOps.cpp
    VerifyFlatbuffer.cpp
    WriteFlatbuffer.cpp
  LINK TosacDialect TosacTosa TosacSupport)
target_include_directories(TosacFormats SYSTEM PRIVATE ${TOSAC_FLATBUFFERS_INCLUDE})
# Otherwise reading a FlexBuffer needs FlatBuffers' library, and not only its headers.
target_compile_definitions(TosacFormats PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
