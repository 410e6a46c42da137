"""Trains a small network from TFRecords with JAX: one hidden layer of 128, and plain SGD."""

import jax
import jax.numpy as jnp
import mnist_records

HIDDEN = 128
LEARNING_RATE = 0.1

Layers = list[tuple[jax.Array, jax.Array]]


def build(pixels: int, classes: int) -> Layers:
    shapes = [(pixels, HIDDEN), (HIDDEN, classes)]
    keys = jax.random.split(jax.random.key(0), len(shapes))
    draw = jax.nn.initializers.he_normal()
    return [
        (draw(key, shape), jnp.zeros(shape[1])) for key, shape in zip(keys, shapes, strict=True)
    ]


def logits(layers: Layers, images: jax.Array) -> jax.Array:
    (hidden, hidden_bias), (output, output_bias) = layers
    return jax.nn.relu(images @ hidden + hidden_bias) @ output + output_bias


def loss(layers: Layers, images: jax.Array, labels: jax.Array) -> jax.Array:
    chances = jax.nn.log_softmax(logits(layers, images))
    return -jnp.take_along_axis(chances, labels[:, None], axis=1).mean()


@jax.jit
def step(layers: Layers, images: jax.Array, labels: jax.Array) -> Layers:
    slopes = jax.grad(loss)(layers, images, labels)
    return jax.tree.map(lambda weights, slope: weights - LEARNING_RATE * slope, layers, slopes)


@jax.jit
def hits(layers: Layers, images: jax.Array, labels: jax.Array) -> jax.Array:
    return logits(layers, images).argmax(1) == labels


def main() -> None:
    arguments = mnist_records.parse_arguments(__doc__, epochs=5)
    with mnist_records.load(arguments.folder) as data:
        layers = build(data.pixels, data.classes)
        train, test = data.train.to_jax(), data.test.to_jax()
        for epoch in range(1, arguments.epochs + 1):
            for images, labels in train:
                layers = step(layers, images, labels)
            score = jnp.concatenate([hits(layers, *batch) for batch in test]).mean()
            print(f"Epoch {epoch}: test accuracy {score:.2%}")


if __name__ == "__main__":
    main()
