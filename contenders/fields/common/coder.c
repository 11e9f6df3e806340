#include "coder.h"

enum { STATE_BYTES = 5 };

Coder coder;

static void fill_shares(void) {
    if (coder.share[2]) return;
    for (int n = 2; n < LONGEST_MEMORY; n++) coder.share[n] = CERTAIN / n;
}

void enlarge_spans(void) {
    coder.span_room = coder.span_room * 2 + 16384;
    coder.spans = realloc(coder.spans, coder.span_room * sizeof(Span));
    require(coder.spans);
}

void start_encoding(void) {
    fill_shares();
    coder.decoding = false;
    coder.span_count = 0;
}

uint64_t encoded_cost(void) {
    // The product of the chances, with its exponent kept apart so that it never underflows.
    uint64_t product = 1ull << 32;
    uint64_t bits = 0;
    for (size_t i = 0; i < coder.span_count; i++) {
        product *= coder.spans[i].width;
        unsigned excess = bit_length(product) - 33;
        product >>= excess;
        bits += CHANCE_BITS - excess;
    }
    return bits * 16 - (product >> 28 & 15);
}

Bytes finish_encoding(void) {
    size_t room = encoded_cost() / 128 + coder.span_count / 256 + 64;
    uint8_t *buffer = allocate(room, 1);
    uint8_t *front = buffer + room;
    uint64_t state = STATE_FLOOR;
    for (size_t i = coder.span_count; i--;) {
        Span span = coder.spans[i];
        if (state >= ((uint64_t)STATE_FLOOR << (16 - CHANCE_BITS)) * span.width) {
            front -= 2;
            memcpy(front, &state, 2);
            state >>= 16;
        }
        state = (state / span.width << CHANCE_BITS) + state % span.width + span.start;
    }
    front -= STATE_BYTES;
    memcpy(front, &state, STATE_BYTES);
    size_t length = buffer + room - front;
    return (Bytes){memmove(buffer, front, length), length};
}

void start_decoding(Bytes input) {
    fill_shares();
    require(input.length >= STATE_BYTES);
    coder.decoding = true;
    coder.state = 0;
    memcpy(&coder.state, input.start, STATE_BYTES);
    coder.next = input.start + STATE_BYTES;
    coder.end = input.start + input.length;
}

Bytes finish_decoding(void) {
    require(coder.state == STATE_FLOOR); // where the encoder began
    return (Bytes){coder.next, coder.end - coder.next};
}

uint32_t code_size(uint32_t size) {
    unsigned length = code_bits(5, bit_length(size));
    return length ? 1u << (length - 1) | code_bits(length - 1, size) : 0;
}
