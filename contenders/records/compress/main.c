// Reads the input on descriptor 0 and writes its archive to descriptor 1.
#include "../common/archive.h"
#include "../common/model.h"
#include "../common/network.h"
#include "../common/shipped.h"
#include "../common/system.h"
#include "encoder.h"

// A record that shrinks by this factor is not tried with the general model.
enum { GOOD_RATIO = 5 };

static bool encode_answer(const Question *question, bool truth) {
    encode_bit(truth, chance_of_yes(question));
    return truth;
}

static Bytes encode_record(Bytes input) {
    load_shipped_model();
    start_archive();
    encode_bit(true, CHANCE_OF_RECORD);
    size_t count = to_symbols(input, record);
    for (size_t at = 0; at < count; at++) code_symbol(at, encode_answer);
    return finish_archive();
}

static void encode_number(size_t number, int bits) {
    while (bits--) encode_bit(number >> bits & 1, EVEN_CHANCE);
}

static Bytes encode_general(Bytes input) {
    start_archive();
    encode_bit(false, CHANCE_OF_RECORD);
    int width = 64 - __builtin_clzll(input.length | 1);
    encode_number(width, LENGTH_WIDTH_BITS);
    encode_number(input.length, width);
    model_init(input.length);
    for (size_t i = 0; i < input.length; i++) {
        for (int shift = 7; shift >= 0; shift--) {
            bool bit = input.data[i] >> shift & 1;
            encode_bit(bit, model_predict());
            model_update(bit);
        }
    }
    return finish_archive();
}

static Bytes encode(Bytes input) {
    if (input.length > MAX_RECORD_BYTES) return encode_general(input);
    Bytes trained = encode_record(input);
    if (trained.length * GOOD_RATIO <= input.length) return trained;
    Bytes general = encode_general(input);
    return general.length < trained.length ? general : trained;
}

int main(void) {
    Bytes input;
    input.data = read_all(&input.length);
    Bytes archive = encode(input);
    for (size_t i = 0; i < archive.length; i++) write_byte(archive.data[i]);
    flush_output();
    return 0;
}
