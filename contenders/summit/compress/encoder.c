#include "encoder.h"

#include "../common/coder.h"
#include "../common/system.h"

static Interval interval = {0, UINT64_MAX};

int code_bit(float chance_of_one, int bit) {
    interval_narrow(&interval, interval_split(&interval, chance_of_one), bit);
    while (interval_has_byte(&interval)) write_byte(interval_take_byte(&interval));
    return bit;
}

void encoder_finish(void) {
    for (int i = 0; i < 8; i++) write_byte(interval_take_byte(&interval));
    flush_output();
}
