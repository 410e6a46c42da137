// The operations on queues. Each takes the queue as its first input.
#include "pipeline/batcher.h"
#include "pipeline/losses.h"
#include "pipeline/plan.h"
#include "session/queue.h"
#include "session/resource.h"

namespace feedline {
namespace {

Columns enqueue_checked(const Call& call, Run run) {
  Queue& queue = resource<Queue>(call[0]);
  for (const Ref& element : run) queue.check(element);
  queue.enqueue(std::move(run));
  return {};
}

Columns enqueue_one(const Call& call) {
  Run run;
  run.push_back(Ref::of(Columns(call.inputs.begin() + 1, call.inputs.end()), 0));
  return enqueue_checked(call, std::move(run));
}

// Takes a dataset that is held in memory.
Columns enqueue_all(const Call& call) {
  Epochs epochs;
  const StagePtr elements = start_value(call[1], {&epochs, 0, nullptr});
  Run run;
  Losses losses;
  consume(*elements, run, INT64_MAX, losses);
  return enqueue_checked(call, std::move(run));
}

Columns values_of(Ref element) {
  const Column& origins = element.block().origins;
  note_origins(origins.rows() == 0 ? origins : origins.slice(element.row(), 1));
  return std::move(element).take();
}

Columns dequeue_one(const Call& call) {
  return values_of(std::move(resource<Queue>(call[0]).dequeue(1, Queue::Wanted::kAll)[0]));
}

// Takes the count. "rules" are a Batcher's, and "empty" is the batch of no elements.
Kernel make_dequeue_many(const Attr& attrs) {
  const auto wanted = attrs["up_to"].flag() ? Queue::Wanted::kAllUntilClosed : Queue::Wanted::kAll;
  return [wanted, batcher = Batcher(attrs["rules"]),
          empty = attrs["empty"].tensors()](const Call& call) {
    const int64_t count = call[1].integer();
    if (count < 0) invalid("Cannot dequeue ", count, " elements.");
    if (count == 0) return empty;
    return values_of(batcher.merge(resource<Queue>(call[0]).dequeue(count, wanted)));
  };
}

Columns close_queue(const Call& call) {
  resource<Queue>(call[0]).close(*call[1].data<bool>());
  return {};
}

Columns queue_size(const Call& call) {
  return {scalar_column(DType::kInt32, static_cast<int32_t>(resource<Queue>(call[0]).size()))};
}

Columns queue_is_closed(const Call& call) {
  return {scalar_column(DType::kBool, resource<Queue>(call[0]).is_closed())};
}

const Registration kNewQueue(with_effects("new_queue", make_resource<Queue>));
const Registration kEnqueue(with_effects("enqueue", stateless(enqueue_one)));
const Registration kEnqueueAll(with_effects("enqueue_all", stateless(enqueue_all)));
const Registration kDequeue(with_effects("dequeue", stateless(dequeue_one)));
const Registration kDequeueMany(with_effects("dequeue_many", make_dequeue_many));
const Registration kCloseQueue(with_effects("close_queue", stateless(close_queue)));
const Registration kQueueSize(with_effects("queue_size", stateless(queue_size)));
const Registration kQueueIsClosed(with_effects("queue_is_closed", stateless(queue_is_closed)));

}  // namespace
}  // namespace feedline
