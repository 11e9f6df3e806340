// The sizes that shape the shipped model. The decompressor is its code plus about MODEL_BYTES.
#pragma once

#ifndef MODEL_BYTES
#define MODEL_BYTES 238000
#endif

#define NETWORK_PERCENT 30 /* tune 10..60 */
#define WIDTH 32           // hidden units; a multiple of 8
#define CODE_BITS 12       /* tune 10..13 */

enum {
    NETWORK_BYTES = MODEL_BYTES / 100 * NETWORK_PERCENT,
    MAX_DICTIONARY = 4 * MODEL_BYTES, // in symbols
    MAX_RECORD_BYTES = 1 << 16,       // a longer input goes to the general model
    MAX_RECORD = 2 * MAX_RECORD_BYTES + 1, // in symbols
};
