"""Sound: WAV files, frames, windows and spectra."""
