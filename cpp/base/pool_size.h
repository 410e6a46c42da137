// How many threads the pool runs when nobody has said. Any thread may call these.
#pragma once

namespace feedline::pool {

// Says that this process is one of `count` that load data for one rank, such as the workers of a
// PyTorch DataLoader. The default number of threads is divided among them.
void share_cores_among(int count);

// What `set_threads` was last given.
int configured_threads();

// The cores that the pool may use, however many threads it has.
int cores();

}  // namespace feedline::pool
