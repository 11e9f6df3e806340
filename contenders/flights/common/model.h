// What the trainer learned from the public files. An empty model is a valid one.
#pragma once

#include "system.h"

enum { MAX_PRIMERS = 60, SKETCH_BYTES = 512 };

// A primer is a coded block of typical lines. Decoding it leaves the coder knowing their pieces, words,
// plans and probabilities, at a small part of the room that those would take as tables.
typedef struct {
    Bytes sketch; // a bit for the hash of each of its pieces
    Bytes block;
} Primer;

typedef struct {
    Bytes dictionary;
    Bytes lz_chances;
    unsigned primer_count;
    Primer primers[MAX_PRIMERS];
} Model;

extern Model model;

// What the trainer wrote, as this program holds it.
Bytes embedded_model(void);

// The file has the parts in the order above, each after its length in four bytes.
void load_model(Bytes file);
void write_model(void);
