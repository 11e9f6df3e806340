// Reads the public files as a tar on descriptor 0 and writes the model to descriptor 1.
#include <string.h>

#include "../common/questions.h"
#include "../common/system.h"
#include "train.h"

// How many symbols to choose for each 10 bytes of room. What does not fit once packed is dropped.
#define SYMBOLS_PER_TEN_BYTES 30 /* tune 20..40 */

static void convert_to_symbols(Records files) {
    size_t total = 0;
    for (size_t i = 0; i < files.count; i++) total += 2 * files.items[i].length + 1;
    uint8_t *symbols = allocate(total + 1);
    for (size_t i = 0; i < files.count; i++) {
        files.items[i] = (Bytes){symbols, to_symbols(files.items[i], symbols)};
        symbols += files.items[i].length;
    }
}

static void learn_splits(Records records) {
    size_t counts[SYMBOLS] = {}, total = 1;
    for (size_t i = 0; i < records.count; i++) {
        for (size_t at = 0; at < records.items[i].length; at++) counts[records.items[i].data[at]]++;
        total += records.items[i].length;
    }
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
        unsigned frequency = 1 + counts[symbol] * 65000 / total;
        write_field(frequency, 16);
        frequency_below[symbol + 1] = frequency_below[symbol] + frequency;
    }
}

int main(void) {
    Records records = read_samples();
    learn_phrases(records);
    convert_to_symbols(records);
    learn_splits(records);

    static uint32_t origins[MAX_DICTIONARY];
    size_t room = MODEL_BYTES - NETWORK_BYTES - bytes_written();
    size_t chosen = select_values(records, room * SYMBOLS_PER_TEN_BYTES / 10, origins);
    size_t kept = pack_dictionary(chosen, room);
    memmove(dictionary, dictionary + chosen - kept, kept);

    const float *sensitivities = fit_network(records, origins + chosen - kept, kept);
    write_network(sensitivities, MODEL_BYTES - bytes_written());
    finish_fields();
    return 0;
}
