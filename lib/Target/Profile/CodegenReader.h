#ifndef TOSAC_LIB_TARGET_PROFILE_CODEGENREADER_H
#define TOSAC_LIB_TARGET_PROFILE_CODEGENREADER_H

#include "lib/Support/Json.h"
#include "lib/Target/CodegenProfile.h"

namespace tosac {

/// Reads and checks a profile's "codegen" block, which may be absent.
CodegenProfile readCodegen(const std::optional<Json> &block,
                           JsonReader &reader);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_PROFILE_CODEGENREADER_H
