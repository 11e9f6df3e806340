#pragma once

// Reads the archive's first bytes. Call it before anything is decoded.
void decoder_start(void);
