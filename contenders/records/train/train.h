// The steps of training, in their order. Each writes its part of the model, which common/shipped.h describes.
#pragma once

#include "../common/settings.h"
#include "../common/symbols.h"

typedef struct {
    Bytes *items;
    size_t count;
} Records;

// samples.c: the files of the tar on descriptor 0, thinned out evenly if there are too many.
Records read_samples(void);

// phrases.c
void learn_phrases(Records files);

// selection.c: fills `dictionary` with up to `room` symbols of the most useful values, the best last.
// Notes for each symbol which record it came from, and returns their number.
size_t select_values(Records records, size_t room, uint32_t *origins);

// pairs.c: writes as much of the dictionary's end as fits in `room` bytes. Returns how many symbols that is.
size_t pack_dictionary(size_t length, size_t room);

// fit.c: trains the network. Returns, for each row, how much the loss depends on it.
const float *fit_network(Records records, const uint32_t *origins, size_t dictionary_length);

// quantise.c
void write_network(const float *sensitivities, size_t room);

// fields.c: the model's stream of bits.
void write_field(unsigned value, unsigned bits);
size_t bytes_written(void);
void finish_fields(void);
