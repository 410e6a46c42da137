// How much must be asked for at once to keep a distant store busy. Any thread may use this.
#pragma once

#include <cstdint>

namespace feedline {

// The seconds that the first byte of a reply took.
void note_latency(double seconds);
// A reader has taken so many fetched bytes.
void note_bytes_read(uint64_t count);

// The most that the process has lately read in the time of one wait for a first byte. It does not
// grow where the readers or the network are the limit, since more requests would not help then.
uint64_t bytes_per_latency();

}  // namespace feedline
