#include "symbols.h"

Forest flight_forest;

Name code_new_name(Sort sort, uint32_t variety, Name name) {
    Name spelled = 0;
    uint8_t letter = 0;
    for (unsigned place = 0; place < 7; place++) {
        letter = code_blending(LETTER, (variety * 8 + place) << 8 | sort, letter, 2, name >> 8 * place & 255);
        if (!letter) break;
        spelled |= (Name)letter << 8 * place;
    }
    return spelled;
}

uint32_t code_name(Names *names, Sort sort, uint32_t variety, Name name) {
    uint32_t index = 0;
    while (!stream.decoding && index < names->count && names->items[index] != name) index++;
    uint32_t choice = code_plain(sort, variety, 3, index < names->count ? index + 1 : 0);
    require(choice <= names->count);
    if (choice) return choice - 1;
    name = code_new_name(sort, sort == PLANE_INDEX ? variety : 0, name);
    if (names->count < MOST_NAMES) APPEND(names->items, names->count, name);
    names->items[names->count - 1] = name;
    return names->count - 1;
}
