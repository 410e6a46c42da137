"""The classic preprocessing of ImageNet models.

Each recipe takes a decoded RGB image of shape [height, width, 3], and gives a float32 one.
"""

from feedline._top_level.image_recipes import inception_evaluation, inception_training, vgg

__all__ = ["inception_evaluation", "inception_training", "vgg"]
