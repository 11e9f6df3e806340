#include "model.h"

#include "lz.h"

Model model;

static Bytes take_part(Bytes *file) {
    uint32_t length;
    require(file->length >= sizeof length);
    memcpy(&length, file->start, sizeof length);
    require(file->length - sizeof length >= length);
    Bytes part = {file->start + sizeof length, length};
    *file = (Bytes){part.start + length, file->length - sizeof length - length};
    return part;
}

void load_model(Bytes file) {
    if (!file.length) return;
    model.dictionary = take_part(&file);
    model.lz_chances = take_part(&file);
    require(model.lz_chances.length == 0 || model.lz_chances.length == sizeof(LzChances));
    while (file.length && model.primer_count < MAX_PRIMERS) {
        Primer *primer = &model.primers[model.primer_count++];
        primer->sketch = take_part(&file);
        primer->block = take_part(&file);
    }
}

static void write_part(Bytes part) {
    uint32_t length = part.length;
    write_output(&length, sizeof length);
    write_output(part.start, part.length);
}

void write_model(void) {
    write_part(model.dictionary);
    write_part(model.lz_chances);
    for (unsigned i = 0; i < model.primer_count; i++) {
        write_part(model.primers[i].sketch);
        write_part(model.primers[i].block);
    }
}
