#include "arena.h"

#include <sys/mman.h>

#define MOST_BYTES (2ul << 30)

enum { HUGE_PAGE = 2 << 20, ALIGNMENT = 32 };

Arena arena;

// Address space may be capped, and few blocks need even a tenth of the most.
static void reserve(void) {
    for (arena.size = MOST_BYTES;; arena.size /= 2) {
        require(arena.size >= HUGE_PAGE);
        arena.start = mmap(NULL, arena.size + HUGE_PAGE, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (arena.start != MAP_FAILED) break;
    }
    arena.start += -(uintptr_t)arena.start % HUGE_PAGE;
    madvise(arena.start, arena.size, MADV_HUGEPAGE); // only a hint
}

void *allocate(size_t count, size_t size) {
    if (!arena.start) reserve();
    size_t start = arena.used;
    arena.used += (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    require(arena.used <= arena.size);
    memset(arena.start + start, 0, at_most(arena.used, arena.dirty) - start);
    arena.dirty = at_least(arena.dirty, arena.used);
    return arena.start + start;
}

void *grow(void *items, size_t count, size_t size) {
    enum { FIRST_ROOM = 256 };
    if (count == 0) return allocate(FIRST_ROOM, size);
    if (count < FIRST_ROOM) return items;
    return memcpy(allocate(2 * count, size), items, count * size);
}
