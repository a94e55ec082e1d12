// The path that release 0.1 gave this header.
#include "lib/Output/Bundle.h"
