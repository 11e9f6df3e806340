// A block of the flights table: the byte FLIGHTS, and then its lines, coded. A line that is no regular row is
// spelled out, so any bytes come back.
#pragma once

#include "../basics.h"

enum { FLIGHTS = 255 }; // above all of the methods in block.h

// Writes nothing and returns false, unless nearly all of the block is regular rows.
bool write_flights(Bytes block);

// As decode_block.
Bytes decode_flights(Bytes archive);
