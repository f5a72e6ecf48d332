/* Scope guards: a variable declared through one of these releases what it holds on every way out of its block. */
#pragma once

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Lets RNT_AUTO(type) *x call release(x) on a pointer that is not NULL. */
#define RNT_DEFINE_AUTO(type, release)                                                      \
    static inline void type##_auto(type **pointer) /* NOLINT(bugprone-macro-parentheses) */ \
    {                                                                                       \
        if (*pointer)                                                                       \
            release(*pointer);                                                              \
    }
#define RNT_AUTO(type) __attribute__((cleanup(type##_auto))) type

/* Takes a pointer out of its guard. */
#define RNT_MOVE(pointer)                       \
    ({                                          \
        __typeof__(pointer) moved_ = (pointer); \
        (pointer) = NULL;                       \
        moved_;                                 \
    })

static inline void rnt_auto_free(void *pointer)
{
    free(*(void **)pointer);
}
#define RNT_AUTO_FREE __attribute__((cleanup(rnt_auto_free)))

static inline void rnt_auto_close(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
#define RNT_AUTO_CLOSE __attribute__((cleanup(rnt_auto_close)))

static inline void rnt_auto_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` to the end of the block. */
#define RNT_LOCK(mutex) RNT_LOCK_GUARD held_ = (pthread_mutex_lock(mutex), (mutex))
#define RNT_LOCK_GUARD __attribute__((cleanup(rnt_auto_unlock), unused)) rnt_held_mutex
typedef pthread_mutex_t *rnt_held_mutex;
