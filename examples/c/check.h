/* The examples' error handling: print flowmat's message and exit. */
#include <flowmat.h>

#include "engine.h"

#define CHECK(call) ((call) == FLOWMAT_OK ? (void)0 : engine_fail(#call, flowmat_last_error()))
