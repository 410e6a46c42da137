"""Input code in the manner of well-known TensorFlow 1 projects."""

import numpy as np
import pytest
from support.sessions import on_feedline, on_tensorflow, same_on_both, with_runners

import feedline as fl


def small_images(tf, path, training):
    """A label byte and then colour planes, as in the CIFAR-10 binaries."""
    names = tf.train.string_input_producer([path], num_epochs=2)
    _, record = tf.FixedLengthRecordReader(record_bytes=1 + 3 * 8 * 8).read(names)
    octets = tf.decode_raw(record, tf.uint8)
    label = tf.cast(tf.strided_slice(octets, [0], [1]), tf.int32)
    planes = tf.reshape(tf.strided_slice(octets, [1], [193]), [3, 8, 8])
    image = tf.cast(tf.transpose(planes, [1, 2, 0]), tf.float32)
    with tf.name_scope("augmentation"), tf.device("/cpu:0"):
        if training:
            image = tf.image.random_flip_left_right(tf.random_crop(image, [6, 6, 3]))
            image = tf.image.random_contrast(tf.image.random_brightness(image, 63), 0.2, 1.8)
        else:
            image = tf.image.resize_image_with_crop_or_pad(image, 6, 6)
    image = tf.image.per_image_standardization(image)
    image.set_shape([6, 6, 3])
    label.set_shape([1])
    images, labels = tf.train.shuffle_batch([image, label], 8, 40, 16, num_threads=16)
    tf.summary.image("images", images)
    images, labels = map(
        np.concatenate, zip(*with_runners(tf, [images, tf.reshape(labels, [8])]), strict=True)
    )
    order = np.argsort(labels)
    return images[order], labels[order].tolist()


@pytest.mark.parametrize("training", [False, True])
def test_fixed_length_images_on_many_threads(tmp_path, training):
    rows = np.random.default_rng(0).integers(256, size=(40, 193), dtype=np.uint8)
    rows[:, 0] = range(40)
    rows.tofile(path := str(tmp_path / "batch.bin"))
    (images, labels), expected = (
        run(small_images, path, training) for run in (on_feedline, on_tensorflow)
    )
    assert (images.shape, labels) == (expected[0].shape, expected[1])
    if training:  # An image differs between its two epochs.
        assert np.mean(np.abs(images[::2] - images[1::2]).max(axis=(1, 2, 3)) > 0.1) > 0.7
    else:
        np.testing.assert_allclose(images, expected[0], atol=1e-4)


def photographs(tf, files):
    """A queue of records, and threads that each decode and distort in a way of their own."""
    names = tf.train.string_input_producer(files, num_epochs=2, capacity=16)
    records = tf.RandomShuffleQueue(capacity=20, min_after_dequeue=8, dtypes=[tf.string])
    fills = [records.enqueue([tf.TFRecordReader().read(names)[1]]) for _ in files]
    tf.train.add_queue_runner(tf.train.QueueRunner(records, fills))
    record, examples = records.dequeue(), []
    spec = {
        "jpeg": tf.FixedLenFeature([], tf.string, ""),
        "grey": tf.FixedLenFeature([1], tf.int64, -1),
    }
    for method in range(4):
        row = tf.parse_single_example(record, spec | {"box": tf.VarLenFeature(tf.float32)})
        image = tf.image.convert_image_dtype(tf.image.decode_jpeg(row["jpeg"], 3), tf.float32)
        boxes = tf.reshape(row["box"].values, [1, -1, 4])
        tf.summary.image("boxes", tf.image.draw_bounding_boxes(image[None], boxes))
        begin, size, _ = tf.image.sample_distorted_bounding_box(tf.shape(image), boxes)
        image = tf.image.resize_images(tf.slice(image, begin, size), [9, 9], method)
        image.set_shape([9, 9, 3])
        examples.append([tf.image.random_flip_left_right(image) * 255, row["grey"]])
    batches = with_runners(tf, tf.train.batch_join(examples, 6, capacity=48))
    images, greys = map(np.concatenate, zip(*batches, strict=True))
    return sorted(greys.ravel().tolist()), bool(np.abs(images - greys[..., None, None]).max() < 2)


def test_jpegs_through_two_queues(tmp_path):
    def row(grey):
        pixels = np.full((20 + grey // 10, 30, 3), grey, np.uint8)
        return {
            "jpeg": fl.io.encode_jpeg(pixels).numpy(),
            "grey": grey,
            "box": [0.1, 0.1, 0.9, 0.9],
        }

    files = fl.io.write(tmp_path / "photos", [row(grey) for grey in range(0, 240, 10)], shards=2)
    assert same_on_both(photographs, files) == (sorted([*range(0, 240, 10)] * 2), True)


def videos(tf, path):
    """Quantised frames, cut or padded to one length, and a set of labels."""
    names = tf.train.string_input_producer([path], num_epochs=1)
    context, steps = tf.parse_single_sequence_example(
        tf.TFRecordReader().read(names)[1],
        context_features={"labels": tf.VarLenFeature(tf.int64)},
        sequence_features={"rgb": tf.FixedLenSequenceFeature([], tf.string)},
    )
    labels = tf.sparse_to_dense(context["labels"].values, (9,), 1, validate_indices=False)
    frames = tf.reshape(tf.cast(tf.decode_raw(steps["rgb"], tf.uint8), tf.float32), [-1, 4])
    length, width = tf.unstack(tf.shape(frames))
    tf.assert_equal(length, -1)  # Nothing depends on it, so it never runs.
    kept = tf.minimum(length, 5)
    frames = tf.concat(
        [tf.slice(frames, [0, 0], [kept, width]), tf.fill([5 - kept, width], 0.0)], 0
    )
    frames.set_shape([5, frames.get_shape().as_list()[1]])
    rows = [tf.expand_dims(each, 0) for each in (frames, tf.cast(labels, tf.bool), kept)]
    return with_runners(
        tf, tf.train.batch_join([rows], 4, enqueue_many=True, allow_smaller_final_batch=True)
    )


def test_sequence_examples_as_batches_of_one(tmp_path):
    with fl.io.TFRecordWriter(path := str(tmp_path / "videos")) as writer:
        for number in range(1, 10):
            video = fl.train.SequenceExample()
            video.context.feature["labels"].int64_list.value.extend(range(0, 9, number))
            for step in range(number):
                frame = video.feature_lists.feature_list["rgb"].feature.add()
                frame.bytes_list.value.append(bytes([number, step, 0, 255]))
            writer.write(video.SerializeToString())
    assert len(same_on_both(videos, path)) == 3


def preloaded(tf):
    """Data that is fed once into variables that no initializer knows of."""
    fed = tf.placeholder(tf.float32, [12, 2])
    data = tf.Variable(fed, trainable=False, collections=[])
    rows = tf.train.batch(tf.train.slice_input_producer([data], num_epochs=1, seed=1), 4)
    step = tf.train.get_or_create_global_step()
    with tf.control_dependencies([tf.assign_add(step, 1)]):
        rows = tf.identity(rows)
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as sess:
        tf.group(tf.global_variables_initializer(), tf.local_variables_initializer()).run()
        sess.run(data.initializer, feed_dict={fed: np.arange(24).reshape(12, 2)})
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(coord=coord)
        batches = [rows.eval() for _ in range(3)]
        coord.request_stop()
        coord.join(threads)
        return batches, step.eval()


def test_data_in_a_variable():
    assert same_on_both(preloaded)[1] == 3
