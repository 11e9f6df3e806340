// Reads an archive on descriptor 0 and writes the original to descriptor 1.
#include <unistd.h>

#include "../common/coder.h"
#include "../common/model.h"
#include "../common/system.h"

static uint32_t code; // the four bytes of the archive that line up with the interval

static uint8_t archive_byte(void) {
    int byte = read_byte();
    if (byte < 0) _exit(1); // the archive was cut short
    return byte;
}

static size_t read_length(void) {
    size_t length = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = archive_byte();
        length |= (size_t)(byte & 127) << shift;
        if (byte < 128) break;
    }
    return length;
}

static int decode_bit(Interval *interval) {
    uint32_t split = interval_split(interval, model_predict());
    int bit = code <= split;
    interval_narrow(interval, split, bit);
    while (interval_has_byte(interval)) {
        interval_take_byte(interval);
        code = code << 8 | archive_byte();
    }
    model_update(bit);
    return bit;
}

int main(void) {
    size_t length = read_length();
    model_init(length);

    Interval interval = WHOLE_INTERVAL;
    for (int i = 0; i < 4; i++) code = code << 8 | archive_byte();
    for (size_t i = 0; i < length; i++) {
        unsigned byte = 0;
        for (int bit = 0; bit < 8; bit++) byte = byte * 2 + decode_bit(&interval);
        write_byte(byte);
    }
    flush_output();
    return 0;
}
