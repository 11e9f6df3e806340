#include "block.h"

#include "header.h"
#include "huffman.h"
#include "output.h"

enum { STORED, FIXED, OWN_CODE };
enum { MAX_STORED = 65535, MAX_TOKEN_BYTES = 6 };

size_t stored_size(size_t length) {
    return 8 * (length + 5 * (length / MAX_STORED + 1));
}

void write_stored(const uint8_t *bytes, size_t length, bool is_last) {
    do {
        size_t part = smaller(length, MAX_STORED);
        length -= part;
        make_room();
        put_bits(&output, (is_last && length == 0) | STORED << 1, 3);
        pad_to_byte();
        put_bits(&output, part | (part ^ 0xFFFF) << 16, 32);
        make_room();
        memcpy(output.next, bytes, part);
        output.next += part;
        bytes += part;
    } while (length > 0);
}

// How to write a symbol with its extra bits: (value << shift) + offset, in `bits` bits.
typedef struct {
    int32_t offset;
    uint8_t shift, bits;
} Spelling;

static void write_tokens(const Token *tokens, size_t count, const Spelling *spellings) {
    Output to = output;
    for (size_t i = 0; i < count; i++) {
        Token token = tokens[i];
        Spelling first = spellings[token.symbol], second = spellings[FIRST_SLOT + token.slot];
        uint32_t length = (token.length << first.shift) + first.offset;
        uint64_t distance = (token.gap << second.shift) + second.offset;
        put_bits(&to, length | distance << first.bits, first.bits + second.bits);
    }
    output = to;
}

void write_coded(const Token *tokens, size_t count, const Code *code, bool is_last) {
    uint16_t words[SYMBOLS];
    assign_words(code->bits, FIRST_SLOT, words);
    assign_words(code->bits + FIRST_SLOT, SYMBOLS - FIRST_SLOT, words + FIRST_SLOT);
    Spelling spellings[SYMBOLS];
    for (int i = 0; i < SYMBOLS; i++) {
        int bits = code->bits[i];
        spellings[i] = (Spelling){words[i] - (first_value[i] << bits), bits, bits + extra_bits[i]};
    }

    make_room();
    put_bits(&output, is_last | (code->is_fixed ? FIXED : OWN_CODE) << 1, 3);
    if (!code->is_fixed) write_header(code->bits);
    for (size_t done = 0, batch = OUTPUT_ROOM / MAX_TOKEN_BYTES; done < count; done += batch) {
        make_room();
        write_tokens(tokens + done, smaller(batch, count - done), spellings);
    }
    make_room();
    put_bits(&output, words[END_OF_BLOCK], code->bits[END_OF_BLOCK]);
}
