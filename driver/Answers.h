#ifndef TOSAC_DRIVER_ANSWERS_H
#define TOSAC_DRIVER_ANSWERS_H

#include "driver/Request.h"

#include <string>

namespace tosac {

/// The answer to a request that needs no model. A failure has been printed.
mlir::FailureOr<std::string> getAnswer(const Request &request,
                                       OutputFiles &files);

} // namespace tosac

#endif // TOSAC_DRIVER_ANSWERS_H
