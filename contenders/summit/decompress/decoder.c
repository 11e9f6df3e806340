#include "decoder.h"

#include <unistd.h>

#include "../common/coder.h"
#include "../common/system.h"

static Interval interval;
static uint64_t code; // the eight bytes of the archive that line up with the interval

COMPACT SHARED static void refill(void) {
    while (interval_has_byte(&interval)) {
        int byte = read_byte();
        if (byte < 0) _exit(1); // the archive was cut short
        interval_take_byte(&interval);
        code = code << 8 | byte;
    }
}

// The interval starts as the single point 0, so this takes eight bytes and leaves it whole.
void decoder_start(void) { refill(); }

int code_bit(float chance_of_one, int) {
    uint64_t split = interval_split(&interval, chance_of_one);
    int bit = code <= split;
    interval_narrow(&interval, split, bit);
    if (interval_has_byte(&interval)) refill();
    return bit;
}
