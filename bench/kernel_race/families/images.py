"""Images."""

from kernel_race.forms import against, pipeline

WHOLE = [[[0.0, 0.0, 1.0, 1.0]]]


def resized(method, **options):
    return lambda tf, img: tf.image.resize(img, [224, 224], method, **options)


def warped(interpolation):
    return lambda tf, u8: tf.raw_ops.ImageProjectiveTransformV3(
        images=u8[None],
        transforms=[[0.9, -0.3, 70.0, 0.3, 0.9, -40.0, 0.0, 0.0]],
        output_shape=[384, 384],
        fill_value=0.0,
        interpolation=interpolation,
    )


def training_input(tf, jpeg):
    def prepare(file):
        image = tf.image.resize(tf.io.decode_jpeg(file, 3)[40:340, 40:340], [224, 224])
        return tf.image.flip_left_right(image) / 255

    return tf.data.Dataset.from_tensor_slices([jpeg] * 4).map(prepare).batch(4)


def autocontrast_by_hand(tf, picture):
    values = tf.cast(picture, tf.float32)
    low, high = tf.reduce_min(values, [0, 1]), tf.reduce_max(values, [0, 1])
    return tf.cast(tf.clip_by_value((values - low) * (255 / (high - low)), 0, 255), tf.uint8)


def equalize_by_hand(tf, picture):
    def equalize(channel):
        counts = tf.histogram_fixed_width(channel, [0, 255], 256)
        step = (tf.size(channel) - counts[tf.reduce_max(channel)]) // 255
        table = (tf.cumsum(counts, exclusive=True) + step // 2) // step
        return tf.cast(tf.gather(tf.minimum(table, 255), channel), tf.uint8)

    return tf.stack([equalize(tf.cast(picture[..., at], tf.int32)) for at in range(3)], -1)


CASES = {
    "decode_jpeg": lambda tf, jpeg: tf.io.decode_jpeg(jpeg),
    "decode_and_crop_jpeg": lambda tf, jpeg: tf.io.decode_and_crop_jpeg(jpeg, [80, 80, 224, 224]),
    "decode_png": lambda tf, png: tf.io.decode_png(png),
    "jpeg_shape": lambda tf, jpeg: tf.io.extract_jpeg_shape(jpeg),
    "is_jpeg": lambda tf, jpeg: tf.io.is_jpeg(jpeg),
    "encode_jpeg": lambda tf, picture: tf.io.encode_jpeg(picture),
    "encode_png": lambda tf, picture: tf.io.encode_png(picture[:192, :192]),
    "training_input": pipeline(training_input),
    "resize_floats": resized("bilinear"),
    "resize_antialiased": resized("bilinear", antialias=True),
    "resize_bicubic": resized("bicubic"),
    "resize_area": resized("area"),
    "crop": lambda tf, u8: tf.image.crop_to_bounding_box(u8, 80, 80, 224, 224),
    "random_crop": lambda tf, u8: tf.image.random_crop(u8, [224, 224, 3]),
    "pad": lambda tf, img: tf.image.pad_to_bounding_box(img, 8, 8, 400, 400),
    "distorted_box": lambda tf, u8: tf.image.sample_distorted_bounding_box(tf.shape(u8), WHOLE),
    "stateless_distorted_box": lambda tf, u8, seed: (
        tf.image.stateless_sample_distorted_bounding_box(tf.shape(u8), WHOLE, seed)
    ),
    "crop_and_resize": lambda tf, img, boxes: tf.image.crop_and_resize(
        img[None], boxes[:32], [0] * 32, [56, 56]
    ),
    "flip_left_right": lambda tf, u8: tf.image.flip_left_right(u8),
    "flip_up_down": lambda tf, u8: tf.image.flip_up_down(u8),
    "transpose": lambda tf, img: tf.image.transpose(img),
    "warp_nearest": warped("NEAREST"),
    "warp_bilinear": warped("BILINEAR"),
    "to_hsv": lambda tf, img: tf.image.rgb_to_hsv(img),
    "from_hsv": lambda tf, img: tf.image.hsv_to_rgb(img),
    "to_yuv": lambda tf, img: tf.image.rgb_to_yuv(img),
    "to_bytes": lambda tf, img: tf.image.convert_image_dtype(img, tf.uint8, saturate=True),
    "brightness": lambda tf, u8: tf.image.adjust_brightness(u8, 0.1),
    "autocontrast": against(
        lambda tf, picture: tf.image.autocontrast(picture), autocontrast_by_hand
    ),
    "autocontrast_by_hand": autocontrast_by_hand,
    "equalize": against(lambda tf, picture: tf.image.equalize(picture), equalize_by_hand),
    "equalize_by_hand": equalize_by_hand,
    "conv2d": lambda tf, img, x: tf.nn.conv2d(
        img[None], tf.reshape(x[:81], [3, 3, 3, 3]), 1, "SAME"
    ),
    "max_pool": lambda tf, img: tf.nn.max_pool2d(img[None], 2, 2, "VALID"),
    "patches": lambda tf, img: tf.image.extract_patches(
        img[None], [1, 16, 16, 1], [1, 16, 16, 1], [1] * 4, "VALID"
    ),
    "suppression": lambda tf, boxes, x: tf.image.non_max_suppression(boxes, x[:1000], 100),
    "draw_boxes": lambda tf, img, boxes: tf.image.draw_bounding_boxes(
        img[None], boxes[None, :32], [[1.0, 0.0, 0.0]]
    ),
}
