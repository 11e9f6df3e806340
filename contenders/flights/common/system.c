#include "system.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static Bytes read_stream(void) {
    uint8_t *start = NULL;
    size_t length = 0;
    size_t capacity = 0;
    for (;;) {
        if (length == capacity) {
            capacity += capacity / 2 + 65536;
            start = realloc(start, capacity);
            require(start);
        }
        ssize_t got = read(0, start + length, capacity - length);
        require(got >= 0);
        if (got == 0) return (Bytes){start, length};
        length += got;
    }
}

Bytes read_input(void) {
    struct stat status;
    if (fstat(0, &status) || !S_ISREG(status.st_mode) || lseek(0, 0, SEEK_CUR) != 0) return read_stream();
    const uint8_t *start = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, 0, 0);
    return start == MAP_FAILED ? read_stream() : (Bytes){start, status.st_size};
}

void write_output(const void *start, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t wrote = write(1, (const uint8_t *)start + done, length - done);
        require(wrote > 0);
        done += wrote;
    }
}
