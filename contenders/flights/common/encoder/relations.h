// Quick, rough searches for the earlier fields that tell most about a column. The planner tries what
// they find with the real coder.
#pragma once

#include "../value.h"

// A run of one column's fields.
typedef struct {
    const Field *fields; // the whole block's
    const uint32_t *places;
    uint32_t count;
    unsigned reach; // how far back it is worth looking
} Sample;

enum { SOURCE_CHOICES = 3 };

typedef struct {
    uint16_t best[SOURCE_CHOICES];   // the sources that most often bring the same value again
    uint16_t partner;                // what helps the first of those most
    uint16_t coarse[SOURCE_CHOICES]; // the best of those that have few values, as contexts
    bool has_few_values;
} Sources;

// Fills the plan's terms, for its origin of FROM_ZERO or FROM_LAST. False if none helps.
bool find_terms(const Sample *sample, Plan *plan);

Sources find_sources(const Sample *sample);

// What divides nearly all of the column's changes, or 0.
uint16_t find_unit(const Sample *sample);
