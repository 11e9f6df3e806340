// Reads an archive on descriptor 0 and writes the original to descriptor 1.
#include <unistd.h>

#include "../common/archive.h"
#include "../common/coder.h"
#include "../common/model.h"
#include "../common/network.h"
#include "../common/shipped.h"
#include "../common/system.h"

static Interval interval;
static uint32_t code; // the four bytes of the archive that line up with the interval

static void shift_in_byte(void) {
    int byte = read_byte();
    code = code << 8 | (byte < 0 ? 0 : byte);
}

static bool decode_bit(uint32_t chance) {
    uint32_t split = interval_split(&interval, chance);
    bool bit = code <= split;
    interval_narrow(&interval, split, bit);
    while (interval_has_byte(&interval)) {
        interval_take_byte(&interval);
        shift_in_byte();
    }
    return bit;
}

static bool decode_answer(const Question *question, bool) {
    return decode_bit(chance_of_yes(question));
}

static void decode_record(void) {
    load_shipped_model();
    for (size_t at = 0; at < MAX_RECORD; at++) {
        code_symbol(at, decode_answer);
        uint8_t symbol = record[at];
        if (symbol == END) return;
        if (symbol < FIRST_PHRASE) {
            write_byte(record[(ptrdiff_t)at - 1] == ESCAPE ? symbol + 128 : symbol);
        } else if (symbol != ESCAPE) {
            Bytes phrase = phrases[symbol - FIRST_PHRASE];
            for (size_t i = 0; i < phrase.length; i++) write_byte(phrase.data[i]);
        }
    }
    _exit(1); // the archive is damaged
}

static size_t decode_number(int bits) {
    size_t number = 0;
    while (bits--) number = number * 2 + decode_bit(EVEN_CHANCE);
    return number;
}

static void decode_general(void) {
    size_t length = decode_number(decode_number(LENGTH_WIDTH_BITS));
    model_init(length);
    for (size_t i = 0; i < length; i++) {
        unsigned byte = 0;
        for (int shift = 7; shift >= 0; shift--) {
            bool bit = decode_bit(model_predict());
            model_update(bit);
            byte = byte * 2 + bit;
        }
        write_byte(byte);
    }
}

int main(void) {
    interval = WHOLE_INTERVAL;
    for (int i = 0; i < 4; i++) shift_in_byte();
    if (decode_bit(CHANCE_OF_RECORD))
        decode_record();
    else
        decode_general();
    flush_output();
    return 0;
}
