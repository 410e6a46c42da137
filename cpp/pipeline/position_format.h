// A settled position as bytes, which a saved state holds. All numbers are varints, and those of a
// cursor are zigzag-encoded.
//
//   position  its kind; the elements to skip; its faults; 1 if it has ended, plus 2 if it is mixed;
//             its cursor
//   kind      0 for no cursor, or the number of a kind from 1 on, in the order of their first use.
//             A new number is followed by the length and the letters of its name.
//   cursor    the count of its numbers, and those; the count of its bytes, and those; the count of
//             its inputs, and their positions
#pragma once

#include <string>
#include <string_view>

#include "pipeline/cursor.h"

namespace feedline {

std::string encode_position(const Position& position);
// Throws for anything that `encode_position` cannot have made.
Position decode_position(std::string_view bytes);

}  // namespace feedline
