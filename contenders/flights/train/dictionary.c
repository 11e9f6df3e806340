#include "dictionary.h"

enum { GRAM = 8, SHARED_WORTH = 8, GRAM_SLOTS = 1 << 22 };

// For each run of GRAM bytes, by hash: 1 for the first text that has it, and more for each other. 0 once it is
// in the dictionary.
static uint32_t worth[GRAM_SLOTS];
static uint32_t last_seen[GRAM_SLOTS];
static uint32_t visit;

typedef struct {
    Bytes text;
    uint64_t score; // when last worked out; it only falls
} Segment;

static uint32_t gram_at(const uint8_t *at) { return hash(0, load64(at)) % GRAM_SLOTS; }

static void count_grams(Bytes text) {
    visit++;
    for (size_t i = 0; i + GRAM <= text.length; i++) {
        uint32_t gram = gram_at(text.start + i);
        if (last_seen[gram] != visit) worth[gram] += last_seen[gram] ? SHARED_WORTH : 1;
        last_seen[gram] = visit;
    }
}

static uint64_t score_of(Bytes text) {
    uint64_t score = 0;
    visit++;
    for (size_t i = 0; i + GRAM <= text.length; i++) {
        uint32_t gram = gram_at(text.start + i);
        if (last_seen[gram] != visit) score += worth[gram];
        last_seen[gram] = visit;
    }
    return score;
}

// Restores the order of a heap, highest score first, below one place.
static void sink(Segment *heap, size_t count, size_t place) {
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        if (child + 1 < count && heap[child + 1].score > heap[child].score) child++;
        if (heap[child].score <= heap[place].score) return;
        Segment upper = heap[place];
        heap[place] = heap[child];
        heap[child] = upper;
    }
}

Bytes build_dictionary(Samples texts) {
    // One file is the whole of its challenge, where a copy of it costs more than it saves.
    if (texts.count < 2) return (Bytes){0};
    memset(worth, 0, sizeof worth);
    memset(last_seen, 0, sizeof last_seen);
    for (size_t i = 0; i < texts.count; i++) count_grams(texts.items[i]);
    Segment *heap = NULL;
    size_t count = 0;
    for (const Bytes *text = texts.items; text < texts.items + texts.count; text++)
        for (size_t at = 0; at < text->length; at += DICTIONARY_SEGMENT / 2) {
            Bytes part = {text->start + at, at_most(DICTIONARY_SEGMENT, text->length - at)};
            APPEND(heap, count, ((Segment){part, score_of(part)}));
        }
    for (size_t i = count; i--;) sink(heap, count, i);

    static uint8_t dictionary[DICTIONARY_BYTES + 1];
    size_t room = DICTIONARY_BYTES;
    while (count && heap[0].score > DICTIONARY_SEGMENT / 4 && heap[0].text.length <= room) {
        Bytes best = heap[0].text;
        uint64_t score = score_of(best);
        if (score == heap[0].score) {
            room -= best.length;
            memcpy(dictionary + room, best.start, best.length);
            for (size_t i = 0; i + GRAM <= best.length; i++) worth[gram_at(best.start + i)] = 0;
            score = 0;
        }
        heap[0].score = score;
        sink(heap, count, 0);
    }
    return (Bytes){dictionary + room, DICTIONARY_BYTES - room};
}
