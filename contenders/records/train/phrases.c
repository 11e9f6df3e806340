// Finds the phrases: the commonest stretches of keys, brackets and spaces between two string values of JSON.
#include <stdlib.h>
#include <string.h>

#include "train.h"

enum { SLOTS = 1 << 16, MAX_PHRASE_BYTES = MODEL_BYTES / 8 };

typedef struct {
    Bytes text;
    size_t count;
} Stretch;

static Stretch stretches[SLOTS];
static size_t stretch_count;

static void count_stretch(const uint8_t *start, const uint8_t *end) {
    size_t length = end - start;
    if (length < 2 || length > MAX_PHRASE) return;
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++) hash = (hash + start[i]) * 0x9E3779B1;
    for (size_t slot = hash >> 16;; slot = (slot + 1) % SLOTS) {
        Stretch *stretch = &stretches[slot];
        if (stretch->count == 0) {
            if (stretch_count == SLOTS / 2) return;
            stretch_count++;
            stretch->text = (Bytes){start, length};
        }
        if (stretch->text.length == length && memcmp(stretch->text.data, start, length) == 0) {
            stretch->count++;
            return;
        }
    }
}

static void count_stretches(Bytes file) {
    const uint8_t *start = file.data, *end = file.data + file.length;
    for (const uint8_t *at = start; at < end; at++) {
        if (*at != '"') continue;
        const uint8_t *content = ++at;
        while (at < end && *at != '"') at += *at == '\\' && at + 1 < end ? 2 : 1;
        if (at == end) return;
        bool is_key = at + 1 < end && at[1] == ':';
        if (is_key) continue;
        count_stretch(start, content);
        start = at;
    }
    count_stretch(start, end);
}

static int commonest_first(const void *a, const void *b) {
    const Stretch *first = a, *second = b;
    return (first->count < second->count) - (first->count > second->count);
}

static int longest_first(const void *a, const void *b) {
    return (int)((const Bytes *)b)->length - (int)((const Bytes *)a)->length;
}

void learn_phrases(Records files) {
    for (size_t i = 0; i < files.count; i++) count_stretches(files.items[i]);
    qsort(stretches, SLOTS, sizeof *stretches, commonest_first);
    size_t total = 0;
    for (int i = 0; i < PHRASES && stretches[i].count > 1; i++) {
        total += stretches[i].text.length;
        if (total <= MAX_PHRASE_BYTES) phrases[i] = stretches[i].text;
    }
    qsort(phrases, PHRASES, sizeof *phrases, longest_first);

    for (int i = 0; i < PHRASES; i++) {
        write_field(phrases[i].length, 8);
        for (size_t j = 0; j < phrases[i].length; j++) write_field(phrases[i].data[j], 8);
    }
}
