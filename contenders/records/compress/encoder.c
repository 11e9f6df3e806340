#include "encoder.h"

#include <stdlib.h>

#include "../common/coder.h"

static Interval interval;
static uint8_t *archive;
static size_t length, room;

static void put_byte(uint8_t byte) {
    if (length == room) {
        room += room / 2 + 1024;
        archive = realloc(archive, room);
        if (!archive) exit(1);
    }
    archive[length++] = byte;
}

void start_archive(void) {
    interval = WHOLE_INTERVAL;
    archive = NULL;
    length = room = 0;
}

void encode_bit(bool bit, uint32_t chance) {
    interval_narrow(&interval, interval_split(&interval, chance), bit);
    while (interval_has_byte(&interval)) put_byte(interval_take_byte(&interval));
}

Bytes finish_archive(void) {
    // The ends differ in their top byte, so one byte and then zeros lie between them.
    if (interval.low > 0) put_byte(interval.high >> 24);
    while (length > 0 && archive[length - 1] == 0) length--;
    return (Bytes){archive, length};
}
