// Chooses the text that LZ may copy from before a block has any of its own.
#pragma once

#include "samples.h"

// Stretches of the texts, rich in what several of them have. The best come last, nearest to the block.
Bytes build_dictionary(Samples texts);
