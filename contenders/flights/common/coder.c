#include "coder.h"

enum { STATE_BYTES = 7 };

Coder stream;
int16_t shares[LONGEST_MEMORY];

static void fill_shares(void) {
    if (shares[2]) return;
    for (int n = 2; n < LONGEST_MEMORY; n++) shares[n] = CERTAIN / n;
}

Span *resize_spans(Span *spans, size_t room) {
    spans = realloc(spans, room * sizeof(Span));
    require(spans);
    return spans;
}

void start_encoding(void) {
    fill_shares();
    stream.decoding = false;
    stream.span_count = 0;
    stream.upsets = 0;
}

uint64_t encoded_cost(void) {
    // The product of the chances, with its exponent kept apart so that it never underflows.
    uint64_t product = 1ull << 32;
    uint64_t bits = 0;
    for (size_t i = 0; i < stream.span_count; i++) {
        product *= stream.spans[i].width;
        unsigned excess = bit_length(product) - 33;
        product >>= excess;
        bits += CHANCE_BITS - excess;
    }
    return bits * 16 - (product >> 28 & 15);
}

Bytes finish_encoding(void) {
    size_t room = stream.span_count * 2 + 16;
    uint8_t *buffer = allocate(room, 1);
    uint8_t *front = buffer + room;
    uint64_t state = STATE_FLOOR;
    for (size_t i = stream.span_count; i--;) {
        Span span = stream.spans[i];
        if (state >= ((uint64_t)STATE_FLOOR << (32 - CHANCE_BITS)) * span.width) {
            front -= 4;
            memcpy(front, &state, 4);
            state >>= 32;
        }
        state = (state / span.width << CHANCE_BITS) + state % span.width + span.start;
    }
    front -= STATE_BYTES;
    memcpy(front, &state, STATE_BYTES);
    return (Bytes){front, buffer + room - front};
}

void start_decoding(Bytes input) {
    fill_shares();
    require(input.length >= STATE_BYTES);
    stream.decoding = true;
    stream.state = 0;
    memcpy(&stream.state, input.start, STATE_BYTES);
    stream.next = input.start + STATE_BYTES;
    stream.end = input.start + input.length;
}

Bytes finish_decoding(void) {
    require(stream.state == STATE_FLOOR); // where the encoder began
    return (Bytes){stream.next, stream.end - stream.next};
}

uint32_t code_size(uint32_t size) {
    unsigned length = code_bits(&stream, 5, bit_length(size));
    return length ? 1u << (length - 1) | code_bits(&stream, length - 1, size) : 0;
}
