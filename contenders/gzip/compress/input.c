#include "input.h"

#include <string.h>
#include <unistd.h>

#include "level.h"
#include "memory.h"

enum { CRC_STEP = 16, MARGIN = 64 };
static const uint32_t CRC_POLYNOMIAL = 0xEDB88320;

// crc_of[n][byte] is the remainder of that byte followed by n zeros.
static uint32_t crc_of[CRC_STEP][256], crc = ~0u;
static uint64_t total;

static void init_crc(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++) remainder = remainder >> 1 ^ (remainder & 1) * CRC_POLYNOMIAL;
        crc_of[0][byte] = remainder;
    }
    for (int n = 1; n < CRC_STEP; n++)
        for (int byte = 0; byte < 256; byte++)
            crc_of[n][byte] = crc_of[n - 1][byte] >> 8 ^ crc_of[0][crc_of[n - 1][byte] & 255];
}

static void update_crc(const uint8_t *bytes, size_t length) {
    uint32_t state = crc;
    for (; length >= CRC_STEP; bytes += CRC_STEP, length -= CRC_STEP) {
        uint32_t next = 0;
#pragma GCC unroll 16
        for (int i = CRC_STEP - 1; i >= 0; i--)
            next ^= crc_of[CRC_STEP - 1 - i][bytes[i] ^ (i < 4 ? state >> 8 * i & 255 : 0)];
        state = next;
    }
    for (size_t i = 0; i < length; i++) state = state >> 8 ^ crc_of[0][(state ^ bytes[i]) & 255];
    crc = state;
}

Chunk read_chunk(void) {
    static uint8_t *buffer;
    static Chunk chunk;
    if (!buffer) {
        init_crc();
        buffer = (uint8_t *)reserve(MARGIN + WINDOW + CHUNK + LOOKAHEAD) + MARGIN + WINDOW;
    } else {
        static_assert(CHUNK >= WINDOW + LOOKAHEAD);
        memcpy(buffer - WINDOW, buffer + CHUNK - WINDOW, WINDOW + LOOKAHEAD);
        chunk.history = WINDOW;
        chunk.available -= CHUNK;
    }
    while (chunk.available < CHUNK + LOOKAHEAD) {
        ssize_t got = read(0, buffer + chunk.available, CHUNK + LOOKAHEAD - chunk.available);
        if (got < 0) _exit(1);
        if (got == 0) break;
        update_crc(buffer + chunk.available, got);
        chunk.available += got;
        total += got;
    }
    chunk.bytes = buffer;
    chunk.length = smaller(chunk.available, CHUNK);
    return chunk;
}

uint32_t input_crc(void) {
    return ~crc;
}

uint64_t input_length(void) {
    return total;
}
