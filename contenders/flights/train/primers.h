// Groups the files that have like pieces, and makes a primer of each group's typical lines.
#pragma once

#include "samples.h"

// Adds primers to the model, whose dictionary and LZ chances must be final. All files must suit fields.
void build_primers(Samples files);
