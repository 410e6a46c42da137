"""Trains a small network from TFRecords with Keras 3. Set KERAS_BACKEND to jax or torch."""

import os

import mnist_records


def main() -> None:
    arguments = mnist_records.parse_arguments(__doc__, epochs=5)
    os.environ.setdefault("KERAS_BACKEND", "jax")  # read when Keras is imported
    import keras

    keras.utils.set_random_seed(0)
    with mnist_records.load(arguments.folder) as data:
        model = keras.Sequential(
            [keras.layers.Dense(128, activation="relu"), keras.layers.Dense(data.classes)]
        )
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile(optimizer="adam", loss=loss, metrics=["accuracy"])
        model.fit(data.train.to_keras(), epochs=arguments.epochs, verbose=2)
        scores = model.evaluate(data.test.to_keras(), return_dict=True, verbose=0)
        print(f"Epoch {arguments.epochs}: test accuracy {scores['accuracy']:.2%}")


if __name__ == "__main__":
    main()
