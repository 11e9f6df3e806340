#include "table.h"

#include "../output.h"
#include "flight.h"
#include "symbols.h"

// What comes next: a row with one of the fates, or one of these.
enum { NEW_DATE = DIVERTED_AND_LANDED + 1, OTHER_BYTE, END };
enum { MOST_OTHER_PERCENT = 2, HEADER_BYTES = 200 };

static struct Table {
    unsigned sort;
    Date date;
    uint32_t day;
    uint8_t byte;
} table;

static void start_table(void) {
    table = (struct Table){0};
    flights_reset();
}

static unsigned code_sort(unsigned sort) {
    table.sort = code_plain(LINE_SORT, table.sort, 1, sort);
    return table.sort;
}

static void code_date(Date date) {
    table.date.year += code_plain(DATE_PART, 0, 1, date.year - table.date.year);
    table.date.month += code_plain(DATE_PART, 1, 1, date.month - table.date.month);
    table.date.day += code_plain(DATE_PART, 2, 1, date.day - table.date.day);
    table.date.hours_behind_utc += code_plain(DATE_PART, 3, 1, date.hours_behind_utc - table.date.hours_behind_utc);
    table.day++;
}

static void code_byte(uint8_t byte) { table.byte = code_blending(LETTER, 0, table.byte, 2, byte); }

static void encode_row(Row *row) {
    if (memcmp(&row->date, &table.date, sizeof(Date))) {
        code_sort(NEW_DATE);
        code_date(row->date);
    }
    code_sort(row->fate);
    code_flight(row, table.day);
}

// Gives up as soon as there are too many other bytes.
static bool encode_table(Bytes block) {
    size_t allowance = block.length * MOST_OTHER_PERCENT / 100 + HEADER_BYTES;
    bool has_rows = false;
    for (const uint8_t *at = block.start, *end = at + block.length; at < end;) {
        const uint8_t *newline = memchr(at, '\n', end - at);
        Bytes line = {at, (newline ? newline + 1 : end) - at};
        at += line.length;
        Row row;
        if (parse_row(line, &row)) {
            encode_row(&row);
            has_rows = true;
            continue;
        }
        if (line.length > allowance) return false;
        allowance -= line.length;
        for (size_t i = 0; i < line.length; i++) {
            code_sort(OTHER_BYTE);
            code_byte(line.start[i]);
        }
    }
    code_sort(END);
    return has_rows;
}

bool write_flights(Bytes block) {
    size_t mark = arena_mark();
    start_encoding();
    start_table();
    bool fits = encode_table(block);
    if (fits) {
        Bytes coded = finish_encoding();
        write_output(&(uint8_t){FLIGHTS}, 1);
        write_output(coded.start, coded.length);
    }
    arena_release(mark);
    return fits;
}

Bytes decode_flights(Bytes archive) {
    size_t mark = arena_mark();
    start_decoding((Bytes){archive.start + 1, archive.length - 1});
    start_table();
    uint8_t *to = start_output();
    for (unsigned sort; (sort = code_sort(0)) != END;) {
        require(sort < END);
        if (output.limit - to < LONGEST_ROW) to = put_beyond_limit(to, (Bytes){to, 0});
        if (sort == NEW_DATE) {
            code_date(table.date);
        } else if (sort == OTHER_BYTE) {
            code_byte(0);
            *to++ = table.byte;
        } else {
            Row row = {.date = table.date, .fate = sort};
            code_flight(&row, table.day);
            to = print_row(to, &row);
        }
    }
    finish_output(to, false);
    arena_release(mark);
    return finish_decoding();
}
