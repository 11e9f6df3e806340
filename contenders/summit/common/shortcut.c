#include "shortcut.h"

#include "coder.h"
#include "match.h"

// The flag is used only where a miss is less likely than this.
#define RISK (FAST ? 0.15f : 0.02f)

enum { SHORTEST = 4, FINE_RECORDS = 1 << 16 };

// How a match has fared in some situation, with the distant past fading.
typedef struct {
    float misses, tries;
} Record;

static Record coarse_records[ALPHABETS][CONFIDENCE_LEVELS][MATCHES + 1], fine_records[FINE_RECORDS];
static Record *records[2];
static const Token *expected;

static bool is_expected(const Token *token) {
    bool same = token->announces == expected->announces && token->length == expected->length;
    for (int i = 0; same && i < token->length; i++) same = token->text[i] == expected->text[i];
    return same;
}

COMPACT const Token *shortcut_code(Alphabet alphabet, const Token *wanted) {
    int confidence = hints[0].confidence, agreeing = 0;
    expected = hints[0].path && confidence >= SHORTEST * 4 ? match_expects(0) : nullptr;
    if (!expected) return nullptr;
    for (int i = 1; i < MATCHES; i++) agreeing += facts[GUESS1 + i] == expected->id;
    records[0] = &coarse_records[alphabet][confidence][agreeing];
    uint64_t situation = hash(facts[ORDER2], expected->id) + (agreeing == MATCHES - 1) + confidence / 16 * 2;
    records[1] = &fine_records[situation % FINE_RECORDS];

    float miss = 0.5f; // each record refines the estimate before it
    for (int i = 0; i < 2; i++) miss = (records[i]->misses + 4 * miss) / (records[i]->tries + 4);
    if (miss > RISK) return nullptr;
    if (!code_bit(miss + 0.0002f, !is_expected(wanted))) return expected;
    for (int i = 0; i < MATCHES; i++)
        if (facts[GUESS1 + i] == expected->id) hints[i].path = facts[GUESS1 + i] = 0;
    return nullptr;
}

COMPACT void shortcut_learn(const Token *token) {
    for (int i = 0; expected && i < 2; i++) {
        records[i]->misses = records[i]->misses * 0.999f + (token->id != expected->id);
        records[i]->tries = records[i]->tries * 0.999f + 1;
    }
}
