"""Sound and spectra."""

CASES = {
    "decode_wav": lambda tf, wav: tf.audio.decode_wav(wav),
    "encode_wav": lambda tf, sound: tf.audio.encode_wav(sound[:, None], 16_000),
    "frame": lambda tf, sound: tf.signal.frame(sound, 400, 160),
    "overlap_and_add": lambda tf, m: tf.signal.overlap_and_add(m, 128),
    "stft": lambda tf, sound: tf.signal.stft(sound, 400, 160),
    "fft": lambda tf, z: tf.signal.fft(z),
    "rfft": lambda tf, m: tf.signal.rfft(m),
    "irfft": lambda tf, z: tf.signal.irfft(z[:, :257]),
    "dct": lambda tf, m: tf.signal.dct(m[:, :80], n=128),
}
