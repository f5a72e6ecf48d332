/* The version that the build gives the library. */
#include "rntuple.h"

const char *rnt_version(void)
{
    return RNT_VERSION;
}
