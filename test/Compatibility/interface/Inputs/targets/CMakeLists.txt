cmake_minimum_required(VERSION 3.20)
project(ReleaseTargets C CXX)

find_package(TosaCompile 0.1 REQUIRED COMPONENTS Libraries)

# Every library of release 0.1.
foreach(library Base Support Specification Target Formats Import Rewrite Placement Lowering Kernels
                Codegen Runtime Report Pipelines)
  if(NOT TARGET TosaCompile::${library})
    message(FATAL_ERROR "TosaCompile::${library} is gone")
  endif()
endforeach()

# Every header of that release, alone, with a function that its own library must bring.
function(use header library statement)
  string(MAKE_C_IDENTIFIER ${header} name)
  file(WRITE ${PROJECT_BINARY_DIR}/${name}.cpp
       "#include \"${header}\"\nusing namespace tosac;\nint main() { ${statement}; }\n")
  add_executable(${name} ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE TosaCompile::${library})
endfunction()
macro(use_function header library function)
  use(${header} ${library} "auto volatile address = &${function}")
endmacro()

use_function(lib/Formats/ReadModel.h Formats readModel)
use_function(lib/Formats/WriteFlatbuffer.h Formats writeFlatbuffer)
use_function(lib/Lowering/ApplyScale.h Lowering populateApplyScaleExpansionPatterns)
use_function(lib/Lowering/Patterns.h Lowering populateResizeLoweringPatterns)
use(lib/Placement/Cost.h Placement "return Cost{{OpCost{}}}.macs")
use_function(lib/Report/Report.h Report printReport)
use_function(lib/Rewrite/Decisions.h Rewrite getDecisions)
use_function(lib/Rewrite/Patterns.h Rewrite populateDepthwiseToMulPatterns)
use_function(lib/Rewrite/Steering.h Rewrite Steering::getPolicy)
use_function(lib/Runtime/Bundle.h Runtime buildBundle)
use_function(lib/Runtime/Emit.h Runtime emitObject)
use_function(lib/Support/UpstreamPolicy.h Support applyPatterns)
use_function(lib/Target/Profile.h Target loadProfile)
use_function(pipelines/Compile.h Pipelines compileModule)
use_function(pipelines/Config.h Pipelines loadConfig)
use_function(pipelines/Registration.h Pipelines registerPasses)
use_function(pipelines/Stages.h Pipelines buildLowerStage)
