// Compile-time switches. Set them here, or with -D for `arh try` and `arh build`.
#pragma once

// 1: a few contexts, one match and one mixer, for speed.
#ifndef FAST
#define FAST 0
#endif

// 1: a neural network joins in. It is slower and makes smaller archives.
#ifndef NEURAL
#define NEURAL 0
#endif

// How many chunks of earlier text the network trains on again for each new one.
#ifndef REPLAYS
#define REPLAYS 2
#endif

// The context table's largest size. Smaller inputs get TABLE_BYTES_PER_BYTE for each byte.
#ifndef TABLE_MIB
#define TABLE_MIB (FAST ? 512 : NEURAL ? 1408 : 1920)
#endif
#ifndef TABLE_BYTES_PER_BYTE
#define TABLE_BYTES_PER_BYTE (FAST ? 8 : 96)
#endif

// A word that occurs less often stays out of the dictionary, and is spelled each time.
#ifndef MIN_WORD_COUNT
#define MIN_WORD_COUNT 6
#endif
