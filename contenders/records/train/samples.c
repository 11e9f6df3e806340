// Reads the public files, and bounds how much of them the trainer works on.
#include <stdlib.h>

#include "../common/system.h"
#include "train.h"

enum { BLOCK = 512, SIZE_AT = 124, TYPE_AT = 156, MAX_SAMPLE_BYTES = 12 << 20 };

Records read_samples(void) {
    size_t length, total = 0;
    const uint8_t *tar = read_all(&length);
    Records files = {allocate((length / BLOCK + 1) * sizeof(Bytes)), 0};
    for (size_t at = 0; at + BLOCK <= length && tar[at];) {
        size_t size = strtoull((const char *)tar + at + SIZE_AT, NULL, 8);
        Bytes start = {tar + at + BLOCK, size < MAX_RECORD_BYTES ? size : MAX_RECORD_BYTES};
        if (tar[at + TYPE_AT] == '0') {
            files.items[files.count++] = start;
            total += start.length;
        }
        at += BLOCK + (size + BLOCK - 1) / BLOCK * BLOCK;
    }

    size_t stride = total / MAX_SAMPLE_BYTES + 1, kept = 0;
    for (size_t i = 0; i < files.count; i += stride) files.items[kept++] = files.items[i];
    files.count = kept;
    return files;
}
