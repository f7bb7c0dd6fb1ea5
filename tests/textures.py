"""Generated pictures with detail at several scales, as photographs have."""

import numpy as np
from scipy.ndimage import gaussian_filter


def texture(shape, seed=0):
    rng = np.random.default_rng(seed)
    layers = [sigma * gaussian_filter(rng.normal(size=shape), sigma) for sigma in (1, 3, 8)]
    picture = layers[0] / 3 + layers[1] + np.sign(layers[2]) / 3
    return np.rint(np.interp(picture, [picture.min(), picture.max()], [0, 255])).astype(np.uint8)
