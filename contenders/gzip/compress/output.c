#include "output.h"

#include <unistd.h>

#include "memory.h"

enum { FLUSH_AT = 1 << 15 };

Output output;
static uint8_t *buffer;

void make_room(void) {
    if (!buffer) output.next = buffer = reserve(FLUSH_AT + OUTPUT_ROOM + sizeof output.pending);
    if (output.next - buffer >= FLUSH_AT) flush_output();
}

void flush_output(void) {
    for (const uint8_t *from = buffer; from < output.next;) {
        ssize_t put = write(1, from, output.next - from);
        if (put <= 0) _exit(1);
        from += put;
    }
    output.next = buffer;
}
