// Reads the input on descriptor 0 and writes its archive to descriptor 1.
#include "../common/coder.h"
#include "../common/model.h"
#include "../common/system.h"

static void write_length(size_t length) {
    for (; length >= 128; length >>= 7) write_byte(length | 128);
    write_byte(length);
}

static void encode_bit(Interval *interval, int bit) {
    interval_narrow(interval, interval_split(interval, model_predict()), bit);
    while (interval_has_byte(interval)) write_byte(interval_take_byte(interval));
    model_update(bit);
}

int main(void) {
    size_t length;
    const uint8_t *input = read_all(&length);
    write_length(length);
    model_init(length);

    Interval interval = WHOLE_INTERVAL;
    for (size_t i = 0; i < length; i++)
        for (int shift = 7; shift >= 0; shift--) encode_bit(&interval, input[i] >> shift & 1);

    // Any number inside the final interval identifies the input.
    for (int i = 0; i < 4; i++) write_byte(interval_take_byte(&interval));
    flush_output();
    return 0;
}
