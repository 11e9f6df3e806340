#include "output.h"

enum { BUFFER_BYTES = 64 << 10 };

Output output;

uint8_t *start_output(void) {
    uint8_t *start = allocate(BUFFER_BYTES + LONGEST_PRINT, 1);
    output = (Output){start, start + BUFFER_BYTES, 0};
    return start;
}

static void flush(const uint8_t *end) {
    output.written += end - output.start;
    require(output.written <= BLOCK_BYTES);
    write_output(output.start, end - output.start);
}

// The text's end stays in the buffer, where finish_output can drop a byte of it.
uint8_t *put_beyond_limit(uint8_t *to, Bytes text) {
    size_t done = 0;
    do {
        flush(to);
        size_t part = at_most(text.length - done, BUFFER_BYTES);
        memcpy(output.start, text.start + done, part);
        to = output.start + part;
        done += part;
    } while (done < text.length);
    return to;
}

void finish_output(uint8_t *to, bool drops_last_byte) {
    require(to > output.start);
    flush(to - drops_last_byte);
}
