#include "header.h"

#include "huffman.h"
#include "output.h"

// Steps below REPEAT are lengths.
enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS, STEP_KINDS, MAX_STEP_BITS = 7 };
static const uint8_t step_extra_bits[STEP_KINDS] = {[REPEAT] = 2, [FEW_ZEROS] = 3, [MANY_ZEROS] = 7};
static const uint8_t least_run[STEP_KINDS] = {[REPEAT] = 3, [FEW_ZEROS] = 3, [MANY_ZEROS] = 11};
static const uint8_t listing_order[STEP_KINDS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};

typedef struct {
    uint8_t kind, extra;
} Step;

typedef struct {
    int main_symbols, slots, listed_kinds, step_count;
    Step steps[SYMBOLS];
    uint32_t uses[STEP_KINDS];
    uint8_t step_bits[STEP_KINDS];
} Header;

static void add_step(Header *header, int kind, int extra) {
    header->steps[header->step_count++] = (Step){kind, extra};
    header->uses[kind]++;
}

// Covers as much of a run as steps of this kind can, and returns the rest. Leaves no rest that it can avoid.
static int add_runs(Header *header, int kind, int run) {
    int least = least_run[kind], most = least + (1 << step_extra_bits[kind]) - 1;
    while (run >= least) {
        int taken = run <= most ? run : run - most < 3 ? run - 3 : most;
        add_step(header, kind, taken - least);
        run -= taken;
    }
    return run;
}

static void plan_header(const uint8_t bits[SYMBOLS], Header *header) {
    *header = (Header){.main_symbols = MAIN_SYMBOLS, .slots = SLOTS, .listed_kinds = STEP_KINDS};
    while (bits[header->main_symbols - 1] == 0) header->main_symbols--;
    while (bits[FIRST_SLOT + header->slots - 1] == 0) header->slots--;
    uint8_t lengths[SYMBOLS];
    memcpy(lengths, bits, FIRST_SLOT);
    memcpy(lengths + header->main_symbols, bits + FIRST_SLOT, SLOTS);

    for (int at = 0, end = header->main_symbols + header->slots; at < end;) {
        int length = lengths[at], run = 1;
        while (at + run < end && lengths[at + run] == length) run++;
        at += run;
        if (length == 0) {
            run = add_runs(header, FEW_ZEROS, add_runs(header, MANY_ZEROS, run));
        } else {
            add_step(header, length, 0);
            run = add_runs(header, REPEAT, run - 1);
        }
        while (run--) add_step(header, length, 0);
    }
    build_code(header->uses, STEP_KINDS, MAX_STEP_BITS, header->step_bits);
    while (header->step_bits[listing_order[header->listed_kinds - 1]] == 0) header->listed_kinds--;
}

size_t header_bits(const uint8_t bits[SYMBOLS]) {
    Header header;
    plan_header(bits, &header);
    size_t total = 5 + 5 + 4 + 3 * header.listed_kinds;
    for (int kind = 0; kind < STEP_KINDS; kind++)
        total += header.uses[kind] * (header.step_bits[kind] + step_extra_bits[kind]);
    return total;
}

void write_header(const uint8_t bits[SYMBOLS]) {
    Header header;
    plan_header(bits, &header);
    put_bits(&output, header.main_symbols - FIRST_LENGTH, 5);
    put_bits(&output, header.slots - 1, 5);
    put_bits(&output, header.listed_kinds - 4, 4);
    for (int i = 0; i < header.listed_kinds; i++) put_bits(&output, header.step_bits[listing_order[i]], 3);

    uint16_t words[STEP_KINDS];
    assign_words(header.step_bits, STEP_KINDS, words);
    for (int i = 0; i < header.step_count; i++) {
        Step step = header.steps[i];
        put_bits(&output, words[step.kind], header.step_bits[step.kind]);
        put_bits(&output, step.extra, step_extra_bits[step.kind]);
    }
}
