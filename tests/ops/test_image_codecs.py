import io
import struct
import sys
import zlib
from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from support.compare import assert_same, fails_like_tf, same_as_tf
from support.images import jpegs, noise, parsed_records, photograph, png_chunk, saved, write_records

import feedline as fl

Refused = fl.errors.InvalidArgumentError


def eagerly_as_tf(function, files):
    for name, file in files.items():
        assert_same(function(fl, file), function(tf, file), where=name)


def raw_png(height, width, rows, interlaced=False):
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlaced)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


@cache
def pngs():
    rgba = noise(9, 11, 4)
    palette = Image.fromarray(rgba[..., :3]).quantize(200)
    deep = noise(9, 11, 8).view(np.uint16)
    return {
        **{mode: saved(rgba, "PNG", mode) for mode in ("L", "LA", "RGB", "RGBA")},
        **{f"16 bits, {n}": tf.io.encode_png(deep[..., :n]).numpy() for n in (1, 2, 3, 4)},
        "palette": saved(palette, "PNG"),
        "clear palette": saved(palette, "PNG", transparency=bytes(range(200))),
        "clear grey": saved(rgba[..., 0], "PNG", transparency=int(rgba[0, 0, 0])),
        "clear colour": saved(rgba[..., :3], "PNG", transparency=tuple(rgba[0, 0, :3].tolist())),
        "interlaced": raw_png(2, 2, b"\0\x01\0\x02\0\x03\x04", interlaced=True),
    }


@cache
def other_files():
    first, second = (Image.fromarray(photograph(name, 20, 30)) for name in ("coffee", "rocket"))
    animated = {"save_all": True, "append_images": [second]}
    patched = first.quantize(64)
    patched.paste(3, (4, 5, 9, 11))
    return {
        "gif": saved(first, "GIF"),
        "clear gif": saved(first.quantize(64), "GIF", transparency=2),
        "animated gif": saved(first, "GIF", **animated),
        "gif of changes": saved(first.quantize(64), "GIF", save_all=True, append_images=[patched]),
        "bmp": saved(first, "BMP"),
        "grey bmp": saved(first, "BMP", "L"),
        "bmp with alpha": saved(noise(5, 7, 4), "BMP"),
        "webp": saved(first, "WEBP"),
        "webp with alpha": saved(noise(5, 7, 4), "WEBP", lossless=True),
    }


def only(kind):
    return {name: file for name, file in other_files().items() if kind in name}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"channels": 3},
        {"ratio": 2},
        {"ratio": 8},
        {"fancy_upscaling": False},
        {"dct_method": "INTEGER_ACCURATE"},
    ],
    ids=str,
)
def test_decode_jpeg(options):
    eagerly_as_tf(lambda tf, x: tf.io.decode_jpeg(x, **options), jpegs())
    for window in ([0, 0, 5, 4], [3, 2, 6, 9]) if "ratio" in options else ([17, 33, 40, 31],):
        eagerly_as_tf(lambda tf, x, w=window: tf.io.decode_and_crop_jpeg(x, w, **options), jpegs())


def test_grey_is_the_luma_plane():
    files = {name: file for name, file in jpegs().items() if name != "cmyk"}
    eagerly_as_tf(lambda tf, x: tf.io.decode_jpeg(x, 1), files)


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, x: tf.io.decode_jpeg(x, 3),
        lambda tf, x: tf.io.decode_and_crop_jpeg(x, [1, 2, 30, 40], 3),
        lambda tf, x: tf.io.decode_png(x, dtype=tf.uint16),
        lambda tf, x: tf.io.decode_image(x, dtype=tf.float32),
        lambda tf, x: tf.io.decode_image(x, 3, expand_animations=False),
        lambda tf, x: tf.io.extract_jpeg_shape(x),
        lambda tf, x: tf.io.extract_jpeg_shape(x, tf.int64),
        lambda tf, x: tf.io.is_jpeg(x),
    ],
)
def test_traced(function):
    same_as_tf(function, *[(jpegs()[name],) for name in ("4:2:0", "grey", "cmyk")])


def test_photographs():
    names = ("astronaut", "coffee", "chelsea", "rocket")
    files = {name: saved(photograph(name, 375, 500), "JPEG", quality=90) for name in names}
    eagerly_as_tf(lambda tf, x: tf.io.decode_jpeg(x), files)


def test_images_in_the_corpus(corpus):
    files = {}
    for path in sorted(corpus.rglob("*")):
        head = path.read_bytes()[:1_000_000] if path.is_file() else b""
        if b"\xff\xd8\xff" not in head and b"\x89PNG" not in head:
            continue
        try:
            examples = [
                fl.train.Example.FromString(record)
                for record in fl.data.TFRecordDataset(str(path)).take(3).as_numpy_iterator()
            ]
        except fl.errors.DataLossError:
            continue  # not a record file
        for index, example in enumerate(examples):
            for key, feature in example.features.feature.items():
                for value in feature.bytes_list.value[:2]:
                    if value.startswith((b"\xff\xd8\xff", b"\x89PNG")):
                        files[f"{path.name} {index} {key}"] = value
    assert len(files) >= 5
    eagerly_as_tf(lambda tf, x: tf.io.decode_image(x), files)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [0, 1, 3, 4])
def test_decode_png(channels, dtype):
    eagerly_as_tf(lambda tf, x: tf.io.decode_png(x, channels, dtype), pngs())


def test_png_of_few_bits():
    files = {"1": saved(noise(9, 11), "PNG", "1")}
    files["4"] = saved(Image.fromarray(noise(9, 11, 3)).quantize(16), "PNG", bits=4)
    for channels in (0, 1, 3):
        eagerly_as_tf(lambda tf, x, channels=channels: tf.io.decode_png(x, channels), files)
    for file in files.values():
        assert (fl.io.decode_png(file, 4).numpy()[..., 3] == 255).all()


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "int32"])
@pytest.mark.parametrize("expand", [True, False])
def test_decode_image(dtype, expand):
    # TensorFlow refuses a WebP image with any other dtype.
    files = pngs() | only("gif") | only("bmp") | (only("webp") if dtype == "uint8" else {})
    eagerly_as_tf(lambda tf, x: tf.io.decode_image(x, None, dtype, None, expand), files)


def test_gif_bmp_and_webp():
    same_as_tf(lambda tf, x: tf.io.decode_gif(x), *zip(only("gif").values()))
    same_as_tf(lambda tf, x: tf.io.decode_webp(x), *zip(only("webp").values()))
    for channels in (0, 3, 4):
        same_as_tf(lambda tf, x, c=channels: tf.io.decode_bmp(x, c), *zip(only("bmp").values()))


def test_a_missing_pillow_is_named(monkeypatch):
    file = other_files()["gif"]
    monkeypatch.setitem(sys.modules, "PIL.GifImagePlugin", None)
    with pytest.raises(ImportError, match="pip install pillow"):
        fl.io.decode_gif(file)


def test_other_kinds_among_colour_jpegs(tmp_path):
    files = [jpegs()[name] for name in ("4:2:0", "grey", "cmyk")]
    files += [saved(photograph(), format) for format in ("PNG", "GIF", "BMP", "WEBP")]

    def decode(file, label):
        crop = fl.io.decode_and_crop_jpeg(file, [3, 4, 50, 60], 3)
        return fl.io.decode_jpeg(file, 3), crop, fl.io.extract_jpeg_shape(file)

    records = parsed_records(write_records(tmp_path / "mixed", files))
    ((images, crops, shapes),) = records.map(decode).batch(7)
    assert images.shape == (7, 83, 117, 3)
    assert_same(images[3], photograph())
    assert_same(crops[3:], images[3:, 3:53, 4:64])
    assert shapes[:, :2].tolist() == [[83, 117]] * 7


def test_an_exif_rotation_is_not_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    turned, plain = (saved(photograph(), "JPEG", **extra) for extra in ({"exif": exif}, {}))
    assert_same(fl.io.decode_jpeg(turned), tf.io.decode_jpeg(plain))


@pytest.mark.parametrize("kind", ["4:2:0", "grey"])
def test_recovery_of_cut_files(kind):
    file = jpegs()[kind][: len(jpegs()[kind]) * 2 // 3]
    eagerly_as_tf(lambda tf, x: tf.io.decode_jpeg(x, acceptable_fraction=0.1), {kind: file})
    with pytest.raises(Refused, match="cut short"):
        fl.io.decode_jpeg(file, acceptable_fraction=0.9)
    # TensorFlow's own recovery decodes stray bytes after the cut, and sometimes fails on them.
    recovered = fl.io.decode_jpeg(file, try_recover_truncated=True)
    assert_same(recovered, tf.io.decode_jpeg(file + b"\xff\xd9"))


@pytest.mark.parametrize("kind", ["4:2:0", "progressive", "restarts"])
def test_a_cut_jpeg_is_noticed_wherever_the_crop_falls(kind):
    file = jpegs()[kind]
    for size in [*range(3, len(file) - 2, 97), len(file) - 2]:
        with pytest.raises(Refused, match="cut short"):
            fl.io.decode_jpeg(file[:size])
        with pytest.raises(Refused, match="cut short"):
            fl.io.decode_and_crop_jpeg(file[:size], [0, 0, 4, 4])
    with pytest.raises(Refused, match="cut short"):
        fl.io.decode_and_crop_jpeg(file[:-900] + bytes(9000), [0, 0, 4, 4])


def test_damage_neither_crashes_nor_prints(capfd):
    fl.configure(max_pixels=10**6)
    random, refused = np.random.default_rng(1), 0
    for file in (jpegs() | pngs() | other_files()).values():
        for _ in range(30):
            damaged = bytearray(file)
            for place in random.integers(min(len(file), random.choice([700, 10**6])), size=2):
                damaged[place] = random.integers(256)
            try:
                assert fl.io.decode_image(bytes(damaged)).numpy().size > 0
            except Refused:
                refused += 1
    assert refused > 300
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"<html>404</html>", "begin with '<html>"),
        (lambda: jpegs()["4:4:4"][:2000], "JPEG image is cut short"),
        (lambda: pngs()["RGB"][:-20], "PNG image is damaged: it is cut short"),
        (lambda: other_files()["bmp"][:-200], "BMP image is damaged or cut short"),
        (lambda: other_files()["animated gif"], "animated GIF"),
        (lambda: raw_png(2**15, 2**14, b""), "claims 32768 by 16384 pixels.*max_pixels"),
    ],
)
@pytest.mark.parametrize("cropped", [False, True])
def test_errors_name_the_file_the_record_and_the_feature(tmp_path, make, cause, cropped):
    path = write_records(tmp_path / "bad", [jpegs()["grey"], make()])

    def decode(file, label):
        image = fl.io.decode_jpeg(file, 3)
        return image[:5, :5] if cropped else image

    with pytest.raises(Refused, match=f"Feature 'image': .*{cause}") as caught:
        list(parsed_records(path).map(decode))
    assert (caught.value.path, caught.value.record) == (path, 1)


@pytest.mark.parametrize(
    "select", [lambda x: x[0], lambda x: fl.reshape(x, []), fl.squeeze, lambda x: fl.gather(x, 0)]
)
def test_an_image_picked_from_a_list_keeps_its_feature(tmp_path, select):
    def decode(record):
        row = fl.io.parse_single_example(record, {"image": fl.io.FixedLenFeature([1], fl.string)})
        return fl.io.decode_jpeg(select(row["image"]))

    with pytest.raises(Refused, match=r"Feature 'image': .*empty"):
        list(fl.data.TFRecordDataset(write_records(tmp_path / "bad", [b""])).map(decode))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "WEBP"])
def test_the_limit_on_pixels(format):
    file = saved(noise(10, 20, 3), format)
    fl.configure(max_pixels=199)
    with pytest.raises(Refused, match="limit is 199"):
        fl.io.decode_image(file)
    fl.configure(max_pixels=200)
    assert fl.io.decode_jpeg(file).shape == (10, 20, 3)


@pytest.mark.parametrize("format", ["GIF", "WEBP"])
def test_an_animation_over_the_limit_is_refused_before_any_frame_is_decoded(format, monkeypatch):
    frames = [Image.fromarray(noise(10, 20, 3) // divisor) for divisor in (2, 3)]
    file = saved(noise(10, 20, 3), format, save_all=True, append_images=frames)
    fl.configure(max_pixels=600)
    assert fl.io.decode_image(file).shape[:3] == (3, 10, 20)
    fl.configure(max_pixels=599)
    assert fl.io.decode_image(file, expand_animations=False).shape[:2] == (10, 20)
    monkeypatch.delattr(Image.Image, "convert")
    with pytest.raises(Refused, match=r"claims 3 frame\(s\) of 10 by 20 pixels"):
        fl.io.decode_image(file)


def test_a_gif_frame_that_outgrows_its_screen_counts_with_its_own_size():
    def frame(side):
        return b"," + struct.pack("<4HB", 0, 0, side, side, 0) + b"\2\2D\1\0"

    screen = b"GIF89a" + struct.pack("<HHBBB", 1, 1, 0x80, 0, 0) + bytes(6)
    fl.configure(max_pixels=1000)
    with pytest.raises(Refused, match=r"claims 2 frame\(s\) of 9000 by 9000 pixels"):
        fl.io.decode_gif(screen + frame(1) + frame(9000) + b";")


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (lambda tf, x: tf.io.decode_jpeg(x, 2), "grey"),
        (lambda tf, x: tf.io.decode_jpeg(x, 4), "grey"),
        (lambda tf, x: tf.io.decode_jpeg(x, 1), "cmyk"),
        (lambda tf, x: tf.io.decode_jpeg(x, ratio=3), "grey"),
        (lambda tf, x: tf.io.decode_jpeg(x, dct_method="FLOAT"), "grey"),
        (lambda tf, x: tf.io.decode_jpeg(tf.stack([x, x])), "grey"),
        (lambda tf, x: tf.io.decode_png(x, dtype=tf.float32), "grey"),
        (lambda tf, x: tf.io.decode_and_crop_jpeg(x, [0, 0, 84, 1]), "grey"),
        (lambda tf, x: tf.io.decode_and_crop_jpeg(x, [0, -1, 5, 5]), "grey"),
        (lambda tf, x: tf.io.decode_and_crop_jpeg(x, [0, 0, 0, 5]), "grey"),
        (lambda tf, x: tf.io.decode_and_crop_jpeg(x, [0, 0, 5]), "grey"),
    ],
)
def test_decoders_refuse(function, kind):
    fails_like_tf(function, jpegs()[kind])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"quality": 30, "optimize_size": True},
        {"progressive": True, "chroma_downsampling": False},
        {"density_unit": "cm", "x_density": 7, "y_density": 9, "xmp_metadata": "<x/>"},
    ],
    ids=str,
)
def test_encode_jpeg(options):
    cases = (photograph(),), (photograph()[..., :1],), (noise(200, 200, 3),)
    same_as_tf(lambda tf, x: tf.io.encode_jpeg(x, **options), *cases)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_encode_png(channels, dtype):
    images = noise(2, 5, 7, channels * dtype().itemsize).view(dtype)
    files = fl.io.encode_png(images).numpy()
    assert_same([tf.io.decode_png(file, dtype=dtype) for file in files], list(images))


def test_png_compression():
    fast, small = (fl.io.encode_png(photograph(), level).numpy() for level in (0, 9))
    assert len(small) < photograph().size < len(fast)
    assert_same(np.asarray(Image.open(io.BytesIO(small))), photograph())


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (lambda tf, x: tf.io.encode_jpeg(x), (4, 4, 2)),
        (lambda tf, x: tf.io.encode_jpeg(x), (4, 4)),
        (lambda tf, x: tf.io.encode_jpeg(x, "grayscale"), (4, 4, 3)),
        (lambda tf, x: tf.io.encode_jpeg(x, quality=101), (4, 4, 3)),
        (lambda tf, x: tf.io.encode_png(x), (4, 4, 5)),
        (lambda tf, x: tf.io.encode_png(x), (0, 4, 3)),
        (lambda tf, x: tf.io.encode_png(x, 10), (4, 4, 3)),
        (lambda tf, x: tf.io.encode_png(tf.cast(x, tf.float32)), (4, 4, 3)),
    ],
)
def test_encoders_refuse(function, shape):
    fails_like_tf(function, noise(*shape))
