/* Instantiates the kernels for each instruction set and chooses among them. */
#include "codec/kernels.h"

#include "codec/kernels_scalar.h"

#include <pthread.h>
#include <stdlib.h>

#define JOIN(name, isa) name##_##isa
#define EXPAND_AND_JOIN(name, isa) JOIN(name, isa)
#define NAMED(name) EXPAND_AND_JOIN(name, ISA)
#define QUOTE(isa) #isa
#define EXPAND_AND_QUOTE(isa) QUOTE(isa)
#define ISA_NAME EXPAND_AND_QUOTE(ISA)

#define ISA scalar
#define TARGET
#define VECTOR_BYTES 0
#include "codec/kernels_template.h"

#if defined(__x86_64__)
#define ISA sse2
#define TARGET
#define VECTOR_BYTES 16
#include "codec/kernels_template.h"

#define ISA avx2
#define TARGET __attribute__((target("avx2")))
#define VECTOR_BYTES 32
#include "codec/kernels_template.h"
#elif defined(__aarch64__)
#define ISA neon
#define TARGET
#define VECTOR_BYTES 16
#include "codec/kernels_template.h"
#endif

const rnt_kernels *rnt_kernels_at(size_t index)
{
    const rnt_kernels *tables[4] = {&kernels_scalar};
#if defined(__x86_64__)
    tables[1] = &kernels_sse2;
    tables[2] = __builtin_cpu_supports("avx2") ? &kernels_avx2 : NULL;
#elif defined(__aarch64__)
    tables[1] = &kernels_neon;
#endif
    return index < 4 ? tables[index] : NULL;
}

static const rnt_kernels *chosen;

static void choose(void)
{
    const char *name = getenv("RNT_KERNELS");
    for (size_t i = 0; rnt_kernels_at(i) && !(chosen && name && strcmp(chosen->name, name) == 0); i++)
        chosen = rnt_kernels_at(i);
}

const rnt_kernels *rnt_kernels_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}
