#include "session/queue.h"

#include <algorithm>

#include "base/pool.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

// More than any queue holds, and small enough to add to another.
constexpr int64_t kUnbounded = INT64_MAX / 4;
constexpr size_t kLooksPerElement = 8;

bool comes_later(const Ref& first, const Ref& second) {
  const auto priority = [](const Ref& ref) {
    return *ref.block().columns[0].data<int64_t>(ref.row());
  };
  return priority(first) > priority(second);
}

bool fits_sizes(const Shape& shape, const Attr::List& sizes) {
  return std::equal(
      shape.begin(), shape.end(), sizes.begin(), sizes.end(),
      [](int64_t own, const Attr& size) { return size.integer() < 0 || size.integer() == own; });
}

}  // namespace

// A place in a line. It is made and destroyed with the lock held.
class Queue::Turn : NotCopyable {
 public:
  Turn(Queue& queue, Awaited what, int64_t count)
      : awaited(what),
        need(std::min(count, kUnbounded)),
        queue_(queue),
        line_(what == Awaited::kRoom ? queue.givers_ : queue.takers_) {
    line_.push_back(this);
  }
  ~Turn() {
    std::erase(line_, this);
    queue_.wake_those_in_front();
  }

  // Returns, or throws, with the lock held.
  void wait(std::unique_lock<std::mutex>& lock) {
    const auto is_due = [this] { return line_.front() == this && queue_.may_go_on(*this); };
    if (is_due()) return;
    queue_.wake_those_in_front();
    const pool::Waiting waiting;
    for (int64_t round = 0; !woken.wait_for(lock, Watch::kPatience, is_due); ++round) {
      lock.unlock();
      try {
        queue_.watch_.look_up(awaited, round);
      } catch (...) {
        lock.lock();
        throw;
      }
      lock.lock();
    }
  }

  const Awaited awaited;
  const int64_t need;
  std::condition_variable woken;

 private:
  Queue& queue_;
  Line& line_;
};

Queue::Queue(const Attr& attrs)
    : name_(attrs["name"].text()),
      order_(attrs["order"].text() == "fifo"     ? Order::kFifo
             : attrs["order"].text() == "random" ? Order::kRandom
                                                 : Order::kPriority),
      capacity_(static_cast<int64_t>(std::min<uint64_t>(attrs["capacity"].integer(), kUnbounded))),
      kept_(std::clamp<int64_t>(attrs["min_after_dequeue"].integer(), 0, kUnbounded)),
      shapes_(attrs["shapes"]),
      watch_(attrs),
      generator_(attrs["seeds"].integers().at(0), attrs["seeds"].integers().at(1)) {}

void Queue::check(const Ref& element) const {
  const Block& block = element.block();
  if (block.error) throw Error(*block.error);
  const Attr::List& shapes = shapes_.list();
  for (size_t index = 0; index < shapes.size(); ++index) {
    const Shape& shape = block.columns.at(index).shape(element.row());
    if (shapes[index].is_none() || fits_sizes(shape, shapes[index].list())) continue;
    Error error(
        Code::kInvalidArgument,
        join_text("Component ", index, " of the queue ", quote(name_), " must have the shape ",
                  shapes[index].shape(), ", but an element has ", shape, "."));
    block.locate(element.row(), error);
    throw std::move(error);
  }
}

int64_t Queue::free_places() const {
  const int64_t awaited = takers_.empty() ? 0 : takers_.front()->need + kept_;
  return std::max(capacity_, awaited) - std::ssize(elements_);
}

int64_t Queue::available() const { return std::ssize(elements_) - (closed_ ? 0 : kept_); }

bool Queue::may_go_on(const Turn& turn) const {
  if (closed_ || turn.need == 0) return true;
  return turn.need <= (turn.awaited == Awaited::kRoom ? free_places() : available());
}

void Queue::wake_those_in_front() const {
  for (const Line* line : {&givers_, &takers_}) {
    if (!line->empty() && may_go_on(*line->front())) line->front()->woken.notify_one();
  }
}

void Queue::enqueue(Run run) {
  std::unique_lock lock(mutex_);
  Turn turn(*this, Awaited::kRoom, run.empty() ? 0 : 1);
  const bool is_due = holding_.add(run);
  auto next = run.begin();
  do {
    turn.wait(lock);
    if (closed_) fail(Code::kCancelled, "The queue ", quote(name_), " is closed.");
    for (int64_t left = free_places(); left > 0 && next != run.end(); --left) {
      elements_.push_back(std::move(*next++));
      if (order_ == Order::kPriority)
        std::push_heap(elements_.begin(), elements_.end(), comes_later);
    }
  } while (next != run.end());
  release_sparse_blocks(run.size());
  if (!is_due) return;
  std::vector<Ref*> held;
  append_pointers(elements_, held);
  holding_.trim(held);
}

Ref Queue::take_one() {
  if (order_ == Order::kFifo) {
    Ref first = std::move(elements_.front());
    elements_.pop_front();
    return first;
  }
  if (order_ == Order::kPriority) {
    std::pop_heap(elements_.begin(), elements_.end(), comes_later);
  } else {
    std::swap(elements_[generator_.next() % elements_.size()], elements_.back());
  }
  Ref last = std::move(elements_.back());
  elements_.pop_back();
  return last;
}

// Out of order, the last few elements of a block would keep all of it alive for long. So each new
// element pays for a look at a few old ones, and those of half-empty blocks are copied out. That
// keeps a large queue smaller than trimming alone would.
void Queue::release_sparse_blocks(size_t arrived) {
  if (order_ == Order::kFifo) return;
  std::vector<Ref*> lonely;
  for (size_t left = std::min(kLooksPerElement * arrived, elements_.size()); left > 0; --left) {
    if (++last_looked_at_ >= elements_.size()) last_looked_at_ = 0;
    Ref& element = elements_[last_looked_at_];
    if (element.references() <= element.block().rows / 2) lonely.push_back(&element);
  }
  detach(lonely);
}

Run Queue::dequeue(int64_t count, Wanted wanted) {
  std::unique_lock lock(mutex_);
  Turn turn(*this, Awaited::kElements, wanted == Wanted::kAny ? 1 : count);
  turn.wait(lock);
  if (available() < (wanted == Wanted::kAll ? count : 1)) {
    fail(Code::kOutOfRange, "The queue ", quote(name_), " is closed, and holds ", available(),
         " of the ", turn.need, " elements that were asked for.");
  }
  Run run(std::min(count, available()));
  for (Ref& element : run) element = take_one();
  return run;
}

void Queue::close(bool cancel) {
  std::unique_lock lock(mutex_);
  Turn turn(*this, Awaited::kRoom, 0);
  if (!cancel) {
    turn.wait(lock);
    if (closed_) fail(Code::kCancelled, "The queue ", quote(name_), " is already closed.");
  }
  closed_ = true;
}

int64_t Queue::size() {
  const std::lock_guard lock(mutex_);
  return std::ssize(elements_);
}

bool Queue::is_closed() {
  const std::lock_guard lock(mutex_);
  return closed_;
}

int64_t Queue::room() {
  const std::lock_guard lock(mutex_);
  return free_places();
}

}  // namespace feedline
