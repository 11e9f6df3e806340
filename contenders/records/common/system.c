#include "system.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16 };

static uint8_t input[BUFFER_BYTES], output[BUFFER_BYTES];
static size_t input_next, input_end, output_end;

static size_t read_some(uint8_t *to, size_t room) {
    ssize_t got = read(0, to, room);
    if (got < 0) _exit(1);
    return got;
}

int read_byte(void) {
    if (input_next == input_end) {
        input_next = 0;
        input_end = read_some(input, sizeof input);
        if (input_end == 0) return -1;
    }
    return input[input_next++];
}

const uint8_t *read_all(size_t *length) {
    uint8_t *data = NULL;
    size_t used = 0, room = 0, got;
    do {
        if (used == room) {
            room += room / 2 + BUFFER_BYTES;
            data = realloc(data, room);
            if (!data) _exit(1);
        }
        got = read_some(data + used, room - used);
        used += got;
    } while (got > 0);
    *length = used;
    return data;
}

void write_byte(uint8_t byte) {
    if (output_end == sizeof output) flush_output();
    output[output_end++] = byte;
}

void flush_output(void) {
    for (size_t done = 0; done < output_end;) {
        ssize_t put = write(1, output + done, output_end - done);
        if (put <= 0) _exit(1);
        done += put;
    }
    output_end = 0;
}

void *allocate(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) _exit(1);
    // Tables are read at random, so with small pages most reads would miss the TLB too.
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}
