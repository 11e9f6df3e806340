// Linked into a copy of a codec, this moves its globals, its heap and its mappings.
// The kernel's own randomisation may be off, and never changes an address's low twelve bits.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// A trainer is built with an empty model. It stays as it is, so that it need not run again.
#if __has_embed("model.bin") != __STDC_EMBED_EMPTY__

static void *volatile kept[21];

__attribute__((constructor)) static void shift_layout(void) {
    syscall(SYS_brk, syscall(SYS_brk, 0) + 3 * 4096);
    kept[0] = mmap(0, 37 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// libc's blocks start 16 bytes into their slots, and these 64. Weak, so that a codec's own allocator wins.
__attribute__((weak)) void *malloc(size_t bytes) {
    void *block;
    return posix_memalign(&block, 64, bytes) ? NULL : block;
}

__attribute__((weak)) void *calloc(size_t count, size_t each) {
    size_t bytes;
    void *block;
    if (__builtin_mul_overflow(count, each, &bytes) || posix_memalign(&block, 64, bytes)) return NULL;
    return memset(block, 0, bytes);
}

#endif
