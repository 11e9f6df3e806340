#include "columns.h"

static Map column_map, family_map;
static Column columns[MAX_COLUMNS];
static uint32_t last_of_family[MAX_COLUMNS];

void columns_reset(void) {
    map_reset(&column_map);
    map_reset(&family_map);
}

const Column *find_column(uint32_t key) {
    const MapSlot *slot = map_slot(&column_map, key);
    return slot->key ? &columns[slot->index] : NULL;
}

Column *column_at(const Walk *walk) {
    const MapSlot *slot = map_slot(&column_map, walk->key);
    if (slot->key) return &columns[slot->index];
    // Sharing a column costs bits, but bounds the memory.
    if (column_map.count == MAX_COLUMNS) return &columns[walk->family % MAX_COLUMNS];

    uint32_t index = map_add(&column_map, walk->key);
    uint32_t families = family_map.count;
    uint32_t family = map_index(&family_map, walk->family);
    Column *column = &columns[index];
    if (family < families) {
        *column = columns[last_of_family[family]];
    } else {
        *column = (Column){.values.family = walk->family};
        adopt_plan(&column->values, DEFAULT_PLAN, walk->family);
    }
    column->key = walk->key;
    column->pass = 0;
    last_of_family[family] = index;
    return column;
}
