"""The ways of writing down the labels of images. `detection.FORMATS` lists them."""
