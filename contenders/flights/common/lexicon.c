#include "lexicon.h"

#include "lz.h"

Lexicon lexicon;

static Piece piece_of(String text) {
    const uint8_t *bytes = window + text.start;
    unsigned letters = 0;
    for (uint32_t i = 0; i < text.length && letters < NAMING_LETTERS; i++) letters += is_letter(bytes[i]);
    bool ends_line = text.length && bytes[text.length - 1] == '\n';
    return (Piece){text, ends_line, letters == NAMING_LETTERS && !ends_line, 0};
}

void lexicon_add(size_t start, size_t end, uint32_t piece_count) {
    for (uint32_t index = 0; start < end; index++) {
        const uint8_t *zero = memchr(window + start, 0, end - start);
        require(zero && lexicon.piece_count < MAX_STRINGS && lexicon.word_count < MAX_STRINGS);
        String text = {start, zero - window - start};
        if (index < piece_count)
            APPEND(lexicon.pieces, lexicon.piece_count, piece_of(text));
        else
            APPEND(lexicon.words, lexicon.word_count, text);
        start += text.length + 1;
    }
}
