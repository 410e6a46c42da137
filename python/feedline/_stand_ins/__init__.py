"""Stand-ins for the parts of TensorFlow that input code calls but does not depend on."""
