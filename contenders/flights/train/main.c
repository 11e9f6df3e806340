// Reads the public files as a tar on descriptor 0, and writes the model to descriptor 1.
#include "../common/encoder/choice.h"
#include "../common/lz.h"
#include "dictionary.h"
#include "primers.h"

static size_t append_strings(uint8_t *text, size_t length, const Strings *strings) {
    for (uint32_t i = 0; i < strings->count; i++) {
        memcpy(text + length, strings->items[i].start, strings->items[i].length);
        length += strings->items[i].length + 1;
    }
    return length;
}

// What LZ is given of a file with fields.
static Bytes strings_of(const Lexed *lexed) {
    uint8_t *text = allocate(lexed->pieces.bytes + lexed->words.bytes, 1);
    size_t length = append_strings(text, 0, &lexed->pieces);
    return (Bytes){text, append_strings(text, length, &lexed->words)};
}

// Codes texts that the dictionary was not made from, as it will meet them later, and keeps what LZ learns.
static void learn_lz_chances(Samples texts) {
    enum { MOST_TEXTS = 300, PART = 4 };
    static LzChances chances;
    Samples some = {0}, others = {0};
    for (size_t i = 0; i < texts.count; i++) {
        Samples *half = i % PART == 0 && others.count < MOST_TEXTS ? &others : &some;
        APPEND(half->items, half->count, texts.items[i]);
    }
    model.dictionary = build_dictionary(some);
    for (size_t i = 0; i < others.count; i++) {
        size_t mark = arena_mark();
        encode_as_lz(others.items[i]);
        chances = *lz.chances;
        arena_release(mark);
        model.lz_chances = (Bytes){(const uint8_t *)&chances, sizeof chances};
    }
}

int main(void) {
    Samples files = read_samples(read_input());
    Samples texts = {0}, with_fields = {0};
    for (size_t i = 0; i < files.count; i++) {
        size_t mark = arena_mark();
        Lexed lexed;
        bool has_fields = lex(files.items[i], &lexed) && suits_fields(&lexed);
        Bytes text = has_fields ? keep(strings_of(&lexed)) : files.items[i];
        arena_release(mark);
        if (has_fields) APPEND(with_fields.items, with_fields.count, files.items[i]);
        APPEND(texts.items, texts.count, text);
    }
    learn_lz_chances(texts);
    model.dictionary = build_dictionary(texts);
    build_primers(with_fields);
    write_model();
    return 0;
}
