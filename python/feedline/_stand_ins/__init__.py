"""Parts of TensorFlow that input pipelines touch in passing."""
