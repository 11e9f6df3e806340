#pragma once

// Reads the whole input, and writes it as DEFLATE blocks.
void deflate(void);
