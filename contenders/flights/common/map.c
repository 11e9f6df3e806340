#include "map.h"

enum { FIRST_SLOTS = 512, GROWTH = 4 };

Map new_map(void) { return (Map){allocate(FIRST_SLOTS, sizeof(MapSlot)), FIRST_SLOTS - 1, 0}; }

static void enlarge(Map *map) {
    size_t slots = (size_t)(map->mask + 1) * GROWTH;
    Map larger = {allocate(slots, sizeof(MapSlot)), slots - 1, map->count};
    for (uint32_t i = 0; i <= map->mask; i++)
        if (map->slots[i].key) *map_slot(&larger, map->slots[i].key) = map->slots[i];
    *map = larger;
}

uint32_t map_add(Map *map, uint64_t key) {
    if (map->count > map->mask / 3) enlarge(map);
    *map_slot(map, key) = (MapSlot){key | 1, map->count};
    return map->count++;
}
