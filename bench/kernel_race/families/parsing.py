"""Records, encodings and files."""

from kernel_race.forms import against, eager, pipeline, prepared

CSV_DEFAULTS = [0, 0.0, "", ""]


def parsed(tf, examples, **features):
    return tf.io.parse_example(examples, features)


def fixed(tf, examples):
    label, values = tf.io.FixedLenFeature([], tf.int64), tf.io.FixedLenFeature([16], tf.float32)
    return parsed(tf, examples, label=label, values=values)


def sparse(tf, examples):
    return parsed(tf, examples, row=tf.io.SparseFeature("places", "values", tf.float32, 64))


def partitioned(tf, examples):
    ragged = tf.io.RaggedFeature
    return parsed(
        tf,
        examples,
        groups=ragged(tf.float32, "values", [ragged.RowLengths("lengths")]),
        pairs=ragged(tf.int64, "places", [ragged.UniformRowLength(2)]),
    )


def proto_fields(tf, examples):
    from google.protobuf import wrappers_pb2

    # A record's first field, its features, has the number and the wire type of this one.
    name = wrappers_pb2.BytesValue.DESCRIPTOR.full_name
    files = _descriptor_set(wrappers_pb2.DESCRIPTOR)
    return tf.io.decode_proto(examples, name, ["value"], [tf.string], b"bytes://" + files)


def _descriptor_set(file):
    from google.protobuf import descriptor_pb2

    files = descriptor_pb2.FileDescriptorSet()
    file.CopyToProto(files.file.add())
    return files.SerializeToString()


def write_one_by_one(tf, vectors, output_file):
    with tf.io.TFRecordWriter(output_file) as writer:
        for vector in vectors.tolist():
            values = tf.train.Feature(float_list=tf.train.FloatList(value=vector))
            record = tf.train.Example(features=tf.train.Features(feature={"values": values}))
            writer.write(record.SerializeToString())


def write_columns(fl, vectors, output_file):
    fl.io.write(output_file, {"values": vectors}, sync=False)


def write_dataset(fl, vectors, output_file):
    fl.io.write(output_file, fl.data.Dataset.from_tensor_slices({"values": vectors}), sync=False)


def arrow_strings(fl, text):
    from feedline._ray.to_arrow import _Lists

    column, strings = _Lists(fl.string, 0), fl.constant(text)
    return lambda: column.of_batch(strings)


def offsets_and_bytes(tf, text):
    return tf.cumsum(tf.strings.length(text)), tf.io.decode_raw(
        tf.strings.reduce_join(text), tf.uint8
    )


def write_file(tf, output_file, raw):
    tf.io.write_file(output_file, raw)


def csv_dataset(tf, csv_file):
    return tf.data.experimental.CsvDataset(csv_file, CSV_DEFAULTS, header=True).batch(1000)


CASES = {
    "fixed": fixed,
    "variable": lambda tf, examples: parsed(tf, examples, tags=tf.io.VarLenFeature(tf.string)),
    "sparse": sparse,
    "partitioned": partitioned,
    "records": pipeline(lambda tf, record_file: tf.data.TFRecordDataset(record_file).batch(1000)),
    "decode_proto": proto_fields,
    "write_columns": against(eager(write_columns), eager(write_one_by_one)),
    "write_dataset": against(eager(write_dataset), eager(write_one_by_one)),
    "arrow_strings": against(prepared(arrow_strings), offsets_and_bytes),
    "decode_raw": lambda tf, raw: tf.io.decode_raw(raw, tf.uint8),
    "decode_big_endian": lambda tf, raw: tf.io.decode_raw(raw, tf.int16, little_endian=False),
    "decode_padded": lambda tf, text: tf.io.decode_raw(text, tf.uint8, fixed_length=64),
    "decode_csv": lambda tf, csv_lines: tf.io.decode_csv(csv_lines, CSV_DEFAULTS),
    "csv_dataset": pipeline(csv_dataset),
    "encode_base64": lambda tf, raw: tf.io.encode_base64(raw),
    "decode_base64": lambda tf, base64: tf.io.decode_base64(base64),
    "decode_compressed": lambda tf, gzipped: tf.io.decode_compressed(gzipped, "GZIP"),
    "serialize_tensor": lambda tf, img: tf.io.serialize_tensor(img),
    "parse_tensor": lambda tf, tensor_proto: tf.io.parse_tensor(tensor_proto, tf.float32),
    "read_file": lambda tf, raw_file: tf.io.read_file(raw_file),
    "write_file": write_file,
}
