#include "strings.h"

uint32_t intern(Strings *strings, Bytes string) {
    if (!strings->map.slots) strings->map = new_map();
    // The map takes equal hashes for equal strings, so a clash moves on to another hash.
    for (uint64_t key = hash_bytes(string);; key = hash(key, 1)) {
        uint32_t index = map_index(&strings->map, key);
        if (index == strings->count) {
            APPEND(strings->items, strings->count, string);
            strings->bytes += string.length + 1;
            return index;
        }
        Bytes known = strings->items[index];
        if (known.length == string.length && !memcmp(known.start, string.start, string.length)) return index;
    }
}
