// Writes the model's stream of bits.
#include "../common/system.h"
#include "train.h"

static uint64_t pending;
static unsigned pending_bits;
static size_t written;

void write_field(unsigned value, unsigned bits) {
    pending |= (uint64_t)value << pending_bits;
    for (pending_bits += bits; pending_bits >= 8; pending_bits -= 8) {
        write_byte(pending);
        pending >>= 8;
        written++;
    }
}

size_t bytes_written(void) {
    return written + (pending_bits > 0);
}

void finish_fields(void) {
    write_field(0, 7);
    flush_output();
}
