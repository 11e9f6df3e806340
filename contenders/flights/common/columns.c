#include "columns.h"

static Map column_map, family_map;
static Column **columns, **last_of_family;

void columns_reset(void) {
    column_map = new_map();
    family_map = new_map();
}

const Column *find_column(uint32_t key) {
    const MapSlot *slot = map_slot(&column_map, key);
    return slot->key ? columns[slot->index] : NULL;
}

Column *column_at(const Walk *walk) {
    const MapSlot *slot = map_slot(&column_map, walk->key);
    if (slot->key) return columns[slot->index];
    // Sharing a column costs bits, but bounds the memory.
    if (column_map.count == MAX_COLUMNS) return columns[walk->family % MAX_COLUMNS];

    Column *column = allocate(1, sizeof *column);
    uint32_t count = map_add(&column_map, walk->key);
    APPEND(columns, count, column);
    uint32_t families = family_map.count;
    uint32_t family = map_index(&family_map, walk->family);
    if (family < families) {
        *column = *last_of_family[family];
        last_of_family[family] = column;
    } else {
        column->values.family = walk->family;
        adopt_plan(&column->values, DEFAULT_PLAN, walk->family);
        APPEND(last_of_family, families, column);
    }
    column->key = walk->key;
    column->pass = 0;
    return column;
}
