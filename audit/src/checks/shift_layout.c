// Linked into a copy of a codec, this moves its globals, its heap and its mappings before main runs.
// The kernel's own randomisation may be off, and never changes an address's low twelve bits.
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *volatile kept[16 + 5];

__attribute__((constructor)) static void shift_layout(void) {
    syscall(SYS_brk, syscall(SYS_brk, 0) + 3 * 4096);
    kept[0] = mmap(0, 37 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // One block in each of the allocator's size classes.
    for (int bits = 3; bits < 16; bits++) kept[bits] = malloc(3u << bits >> 2);
}
