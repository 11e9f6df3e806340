#include "memory.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, POOL = 8 * HUGE_PAGE, ALIGNMENT = 64 };

// Buffers share huge pages: faults on small ones would take about as long as compressing.
void *reserve(size_t bytes) {
    static uint8_t *next;
    static size_t left;
    bytes += -bytes % ALIGNMENT;
    if (bytes > left) {
        left = bytes + POOL;
        next = mmap(NULL, left + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (next == MAP_FAILED) _exit(1);
        madvise(next, left + HUGE_PAGE, MADV_HUGEPAGE);
        next += -(uintptr_t)next % HUGE_PAGE;
    }
    next += bytes;
    left -= bytes;
    return next - bytes;
}
