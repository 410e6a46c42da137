"""TensorBoard's event files can be read as records."""

import pickle

import tensorflow as tf

import feedline as fl
import feedline.compat.v1 as v1


def test_an_event_file_is_read(tmp_path):
    theirs = tf.compat.v1.Event(wall_time=1.5, step=7)
    theirs.summary.value.add(tag="loss", simple_value=0.0)
    theirs.summary.value.add(tag="seen", image={"height": 2, "encoded_image_string": b"png"})
    theirs.summary.value.add(tag="weights", histo={"max": 3, "bucket": [1, 2]})
    theirs.summary.value.add(metadata={"plugin_data": {"plugin_name": "scalars"}})
    with tf.io.TFRecordWriter(str(tmp_path / "events")) as writer:
        writer.write(theirs.SerializeToString())

    records = fl.data.TFRecordDataset(tmp_path / "events")
    (event,) = map(v1.Event.FromString, records.as_numpy_iterator())
    assert str(event) == str(theirs)
    assert event.summary.value[0].WhichOneof("value") == "simple_value"
    assert pickle.loads(pickle.dumps(event)) == event
    steps = records.map(lambda x: fl.io.decode_proto(x, "tensorflow.Event", ["step"], [fl.int64]))
    assert [each.values[0][0] for each in steps] == [7]
