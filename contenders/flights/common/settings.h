// Constants to experiment with. `arh tune` searches the range after each.
#pragma once

// ---- Probabilities

// About how many outcomes a yes-or-no probability remembers.
#define FLAG_MEMORY 250 /* tune 30..500 */

// How many outcomes a column's new flag counts its borrowed probability as.
#define FLAG_TRUST 2 /* tune 0..8 */

// About how many symbols a distribution of numbers remembers.
#define NIBBLE_MEMORY 400 /* tune 60..500 */

// A new distribution moves one part in this many towards its first symbol.
#define NIBBLE_CAUTION 6 /* tune 2..16 */

// After this many symbols, a narrow context weighs as much as the wide one.
#define BLEND_DOUBT 10 /* tune 2..60 */

// About how many symbols the LZ coder's distributions remember.
#define LZ_MEMORY 160 /* tune 30..500 */

// ---- Columns

// A piece with this many letters names its column, whatever came before it.
#define NAMING_LETTERS 4 /* tune 1..12 */

// After this many equal values, a column asks only whether the next is the same.
#define STEADY_RUN 24 /* tune 4..200 */

// After the match model was right so often in a column, it is asked before anything is looked up.
#define SURE_MATCHES 4 /* tune 1..100 */

// A column's running mean moves one part in 2 to this power.
#define MEAN_SHIFT 2 /* tune 1..5 */

// How many fields must repeat before the match model follows them.
#define MATCH_FIELDS 4 /* tune 2..8 */

// A number that took this many bits is kept, to be recalled.
#define RECALL_MIN_BITS 6 /* tune 2..14 */

// A recall must look this many bits cheaper than the difference.
#define RECALL_MARGIN 2 /* tune 0..6 */

// The table of guesses has 2 to this power slots.
#define GUESS_BITS 15 /* tune 12..18 */

// The match model sees at most 2 to this power fields.
#define HISTORY_BITS 15 /* tune 12..18 */

// ---- The encoder's search

// A place in a log that holds this many different words is a field.
#define WORD_VARIETY 16 /* tune 4..100 */

// How many values the planner may code in trials, for each 100 bytes of input.
#define PLAN_EFFORT 60 /* tune 10..400 */

// The most values of a column that one trial codes.
#define PLAN_SAMPLE 4000 /* tune 500..8000 */

// What a change to one setting of a plan must save.
#define PLAN_SETTING_BITS 12 /* tune 4..40 */

// The most lines in a run.
#define RUN_LINES 128 /* tune 16..512 */

// A block is coded in runs if they average this many lines.
#define LEAST_MEAN_RUN 5 /* tune 2..40 */

// What each coded symbol must save, in thousandths of a bit. More is faster to decode.
#define SYMBOL_MILLIBITS 150 /* tune 0..400 */

// And each flag that goes the less likely way.
#define UPSET_MILLIBITS 400 /* tune 0..2000 */

// What a key or a context must save on each value, likewise.
#define LOOKUP_MILLIBITS 200 /* tune 0..600 */

// Where new text is more of a block than this, it is hardly a log or a table.
#define PROSE_PERCENT 55 /* tune 30..90 */

// Where it is more than this, LZ is tried as well as fields.
#define LZ_TOO_PERCENT 15 /* tune 2..30 */

// So it is where this much of the block is lines that came before.
#define REPEATED_PERCENT 30 /* tune 10..90 */

// How much smaller than LZ fields must make a sample.
#define FIELDS_LEAD_PERCENT 2 /* tune 0..20 */

// What the LZ parser takes a literal to cost.
#define LZ_LITERAL_BITS 6 /* tune 4..8 */

// And a copy, besides its distance.
#define LZ_COPY_BITS 9 /* tune 4..16 */

// ---- Training

// The most text that the model holds for LZ to copy from.
#define DICTIONARY_BYTES 110000 /* tune 0..110000 */

// The dictionary is made of stretches of this length.
#define DICTIONARY_SEGMENT 256 /* tune 32..2048 */

// The room for all primers together. With the dictionary and the code, they fit a decompressor of 256,000 bytes.
#define PRIMERS_BYTES 30000 /* tune 0..40000 */

// The most fields in a primer. Each is decoded before every block that uses it.
#define PRIMER_FIELDS 9000 /* tune 1000..30000 */

// A primer has one field for so many bytes of its usual file. Fewer is smaller, and slower to decode.
#define BYTES_PER_PRIMER_FIELD 80 /* tune 8..400 */

// Files that share this much of their pieces share a primer.
#define GROUP_PERCENT 55 /* tune 20..95 */

// ---- Limits

// Blocks are coded apart, so this bounds the memory. LZ positions must fit in 23 bits.
#define BLOCK_BYTES (4 << 20)
