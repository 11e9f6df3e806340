// Reads the public files as a tar on descriptor 0, and writes the model to descriptor 1.
#include "../common/encoder/encode.h"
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
        free((void *)encode_as_lz(others.items[i]).start);
        chances = lz.chances;
        model.lz_chances = (Bytes){(const uint8_t *)&chances, sizeof chances};
    }
}

int main(void) {
    Samples files = read_samples(read_input());
    Samples texts = {0}, with_fields = {0};
    for (size_t i = 0; i < files.count; i++) {
        Lexed lexed;
        Bytes text = files.items[i];
        if (lex(text, &lexed) && suits_fields(&lexed)) {
            APPEND(with_fields.items, with_fields.count, text);
            text = strings_of(&lexed);
        }
        APPEND(texts.items, texts.count, text);
        lexed_free(&lexed);
    }
    learn_lz_chances(texts);
    model.dictionary = build_dictionary(texts);
    build_primers(with_fields);
    write_model();
    return 0;
}
