// Each file of this folder defines one of these.

#ifndef TOSAC_LIB_REWRITE_RULES_RULES_H
#define TOSAC_LIB_REWRITE_RULES_RULES_H

#include "lib/Rewrite/OptionalRewrite.h"

namespace tosac {

#define TOSAC_REWRITE(Class, name, kind) RewriteInfo describe##Class();
#include "lib/Target/Rewrites.def"

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_RULES_RULES_H
