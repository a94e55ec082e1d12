#ifndef TOSAC_DRIVER_FLAGS_H
#define TOSAC_DRIVER_FLAGS_H

#include "driver/Request.h"

#include <string>

namespace tosac {

/// Refuses unknown flags, bad values, and flags that contradict each other.
llvm::Expected<Request> parseCommandLine(int argc, char **argv);

/// The text of --help.
std::string getHelp();

} // namespace tosac

#endif // TOSAC_DRIVER_FLAGS_H
