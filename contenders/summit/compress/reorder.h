// Puts pages that share uncommon words next to each other, so that what the model learned from
// one is still fresh for the next.
#pragma once

#include "tokenizer.h"

// Rearranges the text. Returns each page's new place, in the input's order.
Numbers reorder_pages(Text *text);
