// The levels, from the fastest to the smallest. All run the same steps, and differ in how much of each.
#pragma once

#ifndef LEVEL
#define LEVEL 3
#endif

// The first parse takes so many bytes at a time, at the prices of the pieces before.
#define PIECE 8192 /* tune 2048..32768 */

// ORDERS       lengths: every position looks up the nearest place that shares so many bytes.
//              They start at 3 or 4, and each is at most twice the one before
// HASH_BITS    of the table that finds those places
// CHUNK        bytes whose matches are held at once; a multiple of 2^16
// GRAIN        tokens in each of the parts that blocks are joined from
// EVENINGS     tries at a code with a shorter header
// LAZY         1 takes good matches as they come, and ignores the settings below; 0 finds the cheapest parse
// LONG_ORDERS  how many of the last orders are followed past 32 bytes
// ENOUGH       inside a match with so many bytes left, no other is looked for; over 32
// NEARER       long matches that a position keeps beside its longest
// TRIMS        how many shorter lengths of a long match are tried, in eights
// ROUNDS       how often the blocks are split anew, and each is parsed again at its own prices
// PASSES       parses of a block in each round; at least 2
#if LEVEL == 1
#define ORDERS 3, 5, 8, 16
#define HASH_BITS 16
#define CHUNK (1 << 16)
#define GRAIN 1024
#define EVENINGS 0
#define LAZY 1
#define LONG_ORDERS 1
#define ENOUGH 40
#define NEARER 0
#define TRIMS 0
#define ROUNDS 0
#define PASSES 2
#elif LEVEL == 2
#define ORDERS 3, 5, 9, 18
#define HASH_BITS 17
#define CHUNK (1 << 16)
#define GRAIN 1024
#define EVENINGS 1
#define LAZY 0
#define LONG_ORDERS 1
#define ENOUGH 40
#define NEARER 0
#define TRIMS 0
#define ROUNDS 0
#define PASSES 2
#elif LEVEL == 3
#define ORDERS 3, 4, 5, 6, 8, 11, 16, 28, 50
#define HASH_BITS 17
#define CHUNK (1 << 17)
#define GRAIN 256
#define EVENINGS 3
#define LAZY 0
#define LONG_ORDERS 3
#define ENOUGH 259
#define NEARER 1
#define TRIMS 2
#define ROUNDS 1
#define PASSES 2
#elif LEVEL == 4
#define ORDERS 3, 4, 5, 6, 7, 9, 12, 16, 22, 32, 48, 80
#define HASH_BITS 18
#define CHUNK (1 << 18)
#define GRAIN 128
#define EVENINGS 6
#define LAZY 0
#define LONG_ORDERS 4
#define ENOUGH 259
#define NEARER 2
#define TRIMS 2
#define ROUNDS 2
#define PASSES 2
#else
#error "LEVEL goes from 1 to 4"
#endif
