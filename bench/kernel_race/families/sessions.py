"""The variables, queues and readers of TensorFlow 1."""

from kernel_race.forms import session

STEPS = 50


def variables(tf, m):
    weights = tf.Variable(m[:64])
    counter = tf.Variable(0)
    updates = [tf.assign_add(weights, m[:64]), counter.count_up_to(STEPS)]
    checks = [weights, tf.is_variable_initialized(weights)]
    return [updates, checks] * STEPS


def queue(tf, vectors):
    rows = tf.FIFOQueue(10 * len(vectors), tf.float32, vectors.shape[1:])
    one_by_one = [rows.enqueue(vectors[0]), rows.dequeue()]
    in_bulk = [
        rows.enqueue_many(vectors),
        [rows.size(), rows.is_closed()],
        rows.dequeue_many(len(vectors)),
    ]
    return [*one_by_one * STEPS, *in_bulk * 5, rows.close()]


def reader(tf, record_file):
    names = tf.FIFOQueue(1, tf.string, [])
    records = tf.TFRecordReader()
    counts = [records.num_records_produced(), records.num_work_units_completed()]
    reads = [records.read(names), records.read_up_to(names, 16)]
    return [names.enqueue(record_file), *reads * STEPS, counts, records.reset()]


def queue_runners(tf, record_file):
    _, record = tf.TFRecordReader().read(tf.train.string_input_producer([record_file], seed=1))
    row = tf.parse_single_example(record, {"values": tf.FixedLenFeature([16], tf.float32)})
    return [tf.train.shuffle_batch([row["values"]], 32, 256, 64)] * 10


CASES = {
    "variables": session(variables),
    "queue": session(queue),
    "reader": session(reader),
    "queue_runners": session(queue_runners),
}
