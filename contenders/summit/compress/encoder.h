#pragma once

// Ends the archive and writes out what is still buffered.
void encoder_finish(void);
