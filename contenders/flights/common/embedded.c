// The trained model. It is empty while the trainer is built, and where there is no trainer.
#include "model.h"

static const uint8_t embedded[] = {
#if __has_embed("model.bin")
#embed "model.bin" suffix(, )
#endif
    0};

Bytes embedded_model(void) { return (Bytes){embedded, sizeof embedded - 1}; }
