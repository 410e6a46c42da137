import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf
from support.numbers import noise

import feedline as fl

CLOSE = {"rtol": 1e-4, "atol": 1e-4}


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers(dtype):
    def parts(tf, x):
        m = tf.math
        joined = tf.complex(m.imag(x), m.real(x)[:1])
        products = tf.matmul(x, x, adjoint_b=True), tf.transpose(x, conjugate=True)
        functions = (tf.abs, m.angle, m.conj, tf.sign, tf.exp, m.log, tf.sqrt, tf.sin, tf.cos)
        return [joined, x**2, *products, *(function(x) for function in functions)]

    same_as_tf(parts, (noise(2, 3, dtype=dtype),), (noise(3, 1, dtype=dtype),), **CLOSE)


def test_the_parts_of_real_numbers():
    same_as_tf(
        lambda tf, x: [getattr(tf.math, name)(x) for name in ("real", "imag", "angle", "conj")],
        (noise(5),),
    )


def test_a_large_magnitude_does_not_overflow():
    assert float(fl.abs(fl.complex(3e30, 4e30))) == pytest.approx(5e30)


@pytest.mark.parametrize(("pad_end", "axis"), [(False, -1), (True, -1), (True, 0)])
def test_frame(pad_end, axis):
    same_as_tf(
        lambda tf, x: [tf.signal.frame(x, n, 3, pad_end, 7.0, axis) for n in (2, 5)],
        (noise(6, 10),),
        (noise(1, 4),),
        (noise(2, 0),),
    )


def test_frames_of_text_and_of_varying_length():
    same_as_tf(
        lambda tf, x, n: tf.signal.frame(x, n, n - 1),
        (np.array([b"a", b"bc", b"d", b"e"], object), np.int32(2)),
        (np.array([b"a", b"bc", b"d"], object), np.int32(3)),
    )


def test_overlap_and_add():
    same_as_tf(
        lambda tf, x: [tf.signal.overlap_and_add(x, step) for step in (1, 3, 4)],
        (noise(2, 3, 4),),
        (noise(1, 1, 5),),
        **CLOSE,
    )


def test_windows():
    def windows(tf, length):
        s = tf.signal
        periodic = [s.hann_window(length), s.hamming_window(length, dtype=tf.float64)]
        kaiser = [s.kaiser_window(length + 1, 5.0), s.kaiser_bessel_derived_window(length + 1)]
        return [*periodic, *kaiser, s.hann_window(length, False), s.vorbis_window(length)]

    same_as_tf(windows, *[(np.int32(n),) for n in (1, 7, 8)], atol=1e-6, static_shapes=False)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_fourier_transforms(dtype):
    def transforms(tf, x):
        z, results = tf.complex(x, x[..., ::-1]), []
        for suffix, lengths in [("", [6]), ("2d", [2, 9]), ("3d", [4, 3, 5])]:
            fft, ifft, rfft, irfft = (
                getattr(tf.signal, name + suffix) for name in ("fft", "ifft", "rfft", "irfft")
            )
            spectrum = rfft(x, lengths)
            results += [
                fft(z),
                ifft(z),
                rfft(x),
                spectrum,
                irfft(rfft(x)),
                irfft(spectrum, lengths),
            ]
        return [*results, tf.signal.fftshift(x), tf.signal.ifftshift(x, -1)]

    same_as_tf(transforms, (noise(2, 3, 8, dtype=dtype),), (noise(3, 2, 7, dtype=dtype),), **CLOSE)


def test_a_long_signal_of_prime_length():
    signal = noise(100_003)
    np.testing.assert_allclose(fl.signal.rfft(signal), np.fft.rfft(signal), atol=1e-3)


def test_a_transform_does_not_depend_on_the_rows_beside_it():
    signals = noise(9, 60)
    batch = fl.data.Dataset.from_tensor_slices(signals).map(fl.signal.rfft).batch(9)
    np.testing.assert_array_equal(next(iter(batch)), [fl.signal.rfft(row) for row in signals])


def test_cosine_transforms():
    forms = [(kind, None) for kind in (1, 2, 3, 4)] + [(kind, "ortho") for kind in (2, 3, 4)]
    same_as_tf(
        lambda tf, x: [
            *(tf.signal.dct(x, kind, norm=norm) for kind, norm in forms),
            *(tf.signal.idct(x, kind, norm=norm) for kind, norm in forms),
            *(tf.signal.dct(x, n=n) for n in (4, 9)),
        ],
        (noise(2, 6),),
        **CLOSE,
    )


@pytest.mark.parametrize(
    "options", [{}, {"fft_length": 30, "pad_end": True}, {"fft_length": 16, "window_fn": None}]
)
def test_stft(options):
    same_as_tf(
        lambda tf, x: tf.signal.stft(x, 25, 10, **options),
        (noise(2, 100),),
        (noise(1, 47),),
        (noise(1, 25),),
        **CLOSE,
    )


def test_a_signal_shorter_than_a_frame_has_an_empty_spectrogram():
    assert fl.signal.stft(noise(3), 25, 10).shape == (0, 17)


def test_inverse_stft():
    def there_and_back(tf, x):
        spectra = tf.signal.stft(x, 25, 10)
        window = tf.signal.inverse_stft_window_fn(10)
        return [tf.signal.inverse_stft(spectra, 25, 10, window_fn=fn) for fn in (window, None)]

    same_as_tf(there_and_back, (noise(100),), (noise(47),), **CLOSE)


@pytest.mark.parametrize("options", [{}, {"norm": "ortho", "window_fn": None}])
def test_mdct(options):
    def there_and_back(tf, x):
        spectra = tf.signal.mdct(x, 16, **options)
        return spectra, tf.signal.inverse_mdct(spectra, **options)

    same_as_tf(there_and_back, (noise(64),), (noise(41),), **CLOSE)


def test_mel_spectrograms():
    def features(tf, x, rate):
        weights = tf.signal.linear_to_mel_weight_matrix(40, 257, rate, 0.0, 7600.0)
        mel = tf.math.log(tf.tensordot(tf.abs(tf.signal.stft(x, 400, 160)), weights, 1) + 1e-6)
        return weights, mel, tf.signal.mfccs_from_log_mel_spectrograms(mel)

    cases = (noise(2000), np.int32(16000)), (noise(900), np.int32(22050))
    same_as_tf(features, *cases, **CLOSE)


@pytest.mark.parametrize(
    "call",
    [
        lambda tf, x: tf.signal.frame(x, 2, 0),
        lambda tf, x: tf.signal.frame(x, 2, 1, axis=1),
        lambda tf, x: tf.signal.overlap_and_add(x, 1),
        lambda tf, x: tf.signal.rfft2d(x),
        lambda tf, x: tf.signal.rfft(x, [-2]),
        lambda tf, x: tf.signal.dct(x, 1, norm="ortho"),
        lambda tf, x: tf.signal.dct(x[:1], 1),
        lambda tf, x: tf.signal.mdct(x, 6),
        lambda tf, x: tf.signal.linear_to_mel_weight_matrix(upper_edge_hertz=4001.0),
        lambda tf, x: tf.signal.hann_window(4, dtype=tf.int32),
    ],
)
def test_refusals(call):
    fails_like_tf(call, noise(8))
