// Numbers hashes 0, 1, 2... in the order in which they come.
// Two hashes with the same low 32 bits get one number: that may cost bits, but both sides agree.
#pragma once

#include "arena.h"

typedef struct {
    uint32_t key; // 0 in an empty slot
    uint32_t index;
} MapSlot;

typedef struct {
    MapSlot *slots;
    uint32_t mask;
    uint32_t count;
} Map;

Map new_map(void);
uint32_t map_add(Map *map, uint64_t key);

INLINE MapSlot *map_slot(const Map *map, uint32_t key) {
    uint32_t place = key >> 1 & map->mask;
    while (map->slots[place].key != (key | 1) && map->slots[place].key) place = (place + 1) & map->mask;
    return &map->slots[place];
}

// The key's number, which is `map->count` as it was if the key is new.
INLINE uint32_t map_index(Map *map, uint64_t key) {
    const MapSlot *slot = map_slot(map, key);
    return slot->key ? slot->index : map_add(map, key);
}
