// Heap arrays for the compressor's analysis. Running out of memory exits with status 1.
#pragma once

#include <stdlib.h>
#include <unistd.h>

static inline void *or_exit(void *memory) {
    if (!memory) _exit(1);
    return memory;
}

#define NEW_ARRAY(Type, count) ((Type *)or_exit(calloc((size_t)(count) + 1, sizeof(Type))))

// An array that grows. All zeros is an empty one.
#define LIST(Type) struct { Type *items; size_t count, room; }

#define APPEND(list, ...)                                                                      \
    do {                                                                                       \
        if ((list).count == (list).room) {                                                     \
            (list).room += (list).room / 2 + 64;                                               \
            (list).items = or_exit(realloc((list).items, (list).room * sizeof *(list).items)); \
        }                                                                                      \
        (list).items[(list).count++] = (__VA_ARGS__);                                          \
    } while (0)

typedef LIST(uint32_t) Numbers;
