import io
import struct
import wave

import numpy as np
import pytest
import scipy.io.wavfile
from support.compare import same_as_tf

import feedline as fl

SAMPLES = np.array([[0, 16384], [-32768, 256], [32512, -256]], np.int16)
VALUES = SAMPLES / np.float32(32768)


def chunk(name, body, size=None):
    return (
        name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)
    )


def format_chunk(encoding=1, bits=16, channels=2, more=b""):
    frame = channels * bits // 8
    fields = struct.pack("<HHIIHH", encoding, channels, 8000, 8000 * frame, frame, bits)
    return chunk(b"fmt ", fields + more)


def riff(*chunks, name=b"RIFF", size=None):
    return chunk(name, b"WAVE" + b"".join(chunks), size)


def by_scipy(samples):
    file = io.BytesIO()
    scipy.io.wavfile.write(file, 8000, samples)
    return file.getvalue()


def in_24_bits():
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((2, 3, 8000, 0, "NONE", ""))
        writer.writeframes(b"".join(b"\0" + sample.tobytes() for sample in SAMPLES.flat))
    return file.getvalue()


RAW = SAMPLES.tobytes()
DATA = chunk(b"data", RAW)
PLAIN = riff(format_chunk(), DATA)
EXTENSION = struct.pack("<HHIH", 22, 32, 3, 3) + bytes.fromhex("000000001000800000aa00389b71")
LONG_SIZES = chunk(b"ds64", struct.pack("<QQQI", 0, len(RAW), 3, 0))
TAGS = chunk(b"LIST", b"INFOx")

FILES = {
    "8 bits": by_scipy((SAMPLES // 256 + 128).astype(np.uint8)),
    "16 bits": by_scipy(SAMPLES),
    "24 bits": in_24_bits(),
    "32 bits": by_scipy(SAMPLES.astype(np.int32) << 16),
    "float": by_scipy(VALUES),
    "double": by_scipy(VALUES.astype(np.float64)),
    "extensible": riff(format_chunk(0xFFFE, 32, more=EXTENSION), chunk(b"data", VALUES.tobytes())),
    "other chunks": riff(chunk(b"JUNK", b"abc"), format_chunk(), TAGS, DATA, TAGS),
    "a tag after the end": PLAIN + b"TAG" + bytes(125),
    "piped by ffmpeg": riff(format_chunk(), chunk(b"data", RAW, 2**32 - 1), size=2**32 - 1),
    "piped by SoX": riff(format_chunk(), chunk(b"data", RAW, 0x7FFFF000), size=0x7FFFF024),
    "never closed": riff(format_chunk(), chunk(b"data", RAW, 0), size=36),
    "RF64": riff(LONG_SIZES, format_chunk(), chunk(b"data", RAW, 2**32 - 1), TAGS, name=b"RF64"),
}


@pytest.mark.parametrize("kind", FILES)
def test_files_as_programs_save_them(kind):
    audio, rate = fl.audio.decode_wav(FILES[kind])
    np.testing.assert_array_equal(audio, VALUES, strict=True)
    assert int(rate) == 8000


@pytest.mark.parametrize(
    ("encoding", "codes", "expected"),
    [
        (6, "d5 55 aa 2a c5 ff", [8, -8, 32256, -32256, 264, 848]),
        (7, "ff 00 80 fe ef 4f", [0, -32124, 32124, 8, 132, -924]),
    ],
)
def test_telephone_encodings(encoding, codes, expected):
    file = riff(format_chunk(encoding, 8, 1), chunk(b"data", bytes.fromhex(codes)))
    assert (fl.audio.decode_wav(file).audio.numpy()[:, 0] * 32768).tolist() == expected


def test_a_file_without_samples_may_have_tags():
    assert fl.audio.decode_wav(riff(format_chunk(), chunk(b"data", b""), TAGS)).audio.shape == (
        0,
        2,
    )


@pytest.mark.parametrize(("channels", "samples"), [(-1, -1), (1, 2), (3, 5), (-1, 0)])
def test_channels_and_samples(channels, samples):
    same_as_tf(
        lambda tf, file: tf.audio.decode_wav(file, channels, samples),
        (PLAIN,),
        (by_scipy(SAMPLES[:2, 1]),),
    )


def test_encoding():
    halves = np.arange(-6, 6, dtype=np.float32).reshape(-1, 2) / 65536
    same_as_tf(
        lambda tf, audio, rate: tf.audio.encode_wav(audio, rate),
        (halves, np.int32(44100)),
        (np.float32([[-2], [-1], [0.3], [1], [2]]), np.int32(8000)),
    )


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        (b"fLaC" + bytes(40), "starts with .*fLaC"),
        (PLAIN[:-1], "cut short: it has 11 of its 12 bytes"),
        (riff(format_chunk(17, 4), DATA), "encoding 17 with 4 bits"),
        (riff(format_chunk(channels=0), DATA), "0 channels"),
        (riff(DATA, format_chunk()), "no format chunk"),
    ],
)
def test_bad_files(file, complaint):
    with pytest.raises(fl.errors.InvalidArgumentError, match=complaint):
        fl.audio.decode_wav(file)


def test_every_cut_file_is_bad_data():
    files = [PLAIN[:length] for length in range(len(PLAIN) + 1)]
    dataset = fl.data.Dataset.from_tensor_slices(files).map(fl.audio.decode_wav)
    assert len(list(dataset.ignore_errors())) == 1
