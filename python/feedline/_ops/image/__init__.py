"""The functions behind `feedline.image`."""
