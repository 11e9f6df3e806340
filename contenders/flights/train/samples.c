#include "samples.h"

enum { RECORD = 512, SIZE_AT = 124, SIZE_DIGITS = 12, TYPE_AT = 156 };
enum { MOST_FILES = 8000, MOST_PER_FILE = 1 << 20, MOST_IN_ALL = 32 << 20 };

// In octal, or in binary if the first bit is set.
static size_t size_in(const uint8_t *header) {
    const uint8_t *digits = header + SIZE_AT;
    size_t size = 0;
    for (int i = 0; i < SIZE_DIGITS; i++) {
        if (digits[0] & 128)
            size = i ? size << 8 | digits[i] : 0;
        else if (is_digit(digits[i]))
            size = size * 8 + digits[i] - '0';
    }
    return size;
}

static Bytes start_of(Bytes file) {
    if (file.length <= MOST_PER_FILE) return file;
    size_t length = MOST_PER_FILE;
    while (length > MOST_PER_FILE / 2 && file.start[length - 1] != '\n') length--;
    return (Bytes){file.start, length};
}

Samples read_samples(Bytes tar) {
    Samples samples = {0};
    size_t total = 0;
    for (size_t at = 0; at + RECORD <= tar.length;) {
        const uint8_t *header = tar.start + at;
        at += RECORD;
        Bytes file = {header + RECORD, at_most(size_in(header), tar.length - at)};
        at += (file.length + RECORD - 1) / RECORD * RECORD;
        bool is_file = header[TYPE_AT] == '0' || header[TYPE_AT] == 0;
        if (!is_file || !file.length) continue;
        APPEND(samples.items, samples.count, start_of(file));
        total += start_of(file).length;
    }
    size_t stride = at_least(total / MOST_IN_ALL, samples.count / MOST_FILES) + 1;
    size_t kept = 0;
    for (size_t i = 0; i < samples.count; i += stride) samples.items[kept++] = samples.items[i];
    samples.count = kept;
    return samples;
}
