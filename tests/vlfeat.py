"""VLFeat's dense SIFT and Fisher vectors through ctypes: the peer of tests and benchmarks."""

import ctypes
import ctypes.util

import numpy as np

LIBRARY = ctypes.util.find_library("vl")


class _Filter(ctypes.Structure):
    """The start of VlDsiftFilter. Its accessors are inline, so the library exports none."""

    _fields_ = (
        ("image_steps_and_bounds", ctypes.c_int * 8),
        ("geometry", ctypes.c_int * 5),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("count", ctypes.c_int),
        ("length", ctypes.c_int),
        ("frames", ctypes.POINTER(ctypes.c_double)),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    )


def dense_sift(gray, step=6, bin_sizes=(4, 6, 8)):
    vl = ctypes.CDLL(LIBRARY)
    vl.vl_dsift_new_basic.restype = ctypes.POINTER(_Filter)
    image = np.ascontiguousarray(gray, np.float32)
    smooth = np.empty_like(image)
    height, width = image.shape
    columns, rows = ctypes.c_size_t(width), ctypes.c_size_t(height)
    descriptors, positions = [], []
    for size in bin_sizes:
        sigma = ctypes.c_double(size / 6)
        vl.vl_imsmooth_f(smooth.ctypes, columns, image.ctypes, columns, rows, columns, sigma, sigma)
        pointer = vl.vl_dsift_new_basic(width, height, step, size)
        sift = pointer.contents
        sift.flat_window, sift.window_size = 1, 1.5
        vl.vl_dsift_process(pointer, smooth.ctypes)
        values = np.ctypeslib.as_array(sift.descriptors, (sift.count, sift.length))
        descriptors.append(np.minimum(512 * values, 255).astype(np.uint8))
        positions.append(np.ctypeslib.as_array(sift.frames, (sift.count, 4))[:, :2].copy())
        vl.vl_dsift_delete(pointer)
    return np.concatenate(descriptors), np.concatenate(positions)


def fisher_vector(points, mixture):
    """Plain gradients, as a mean over the points: those by the means, then by the deviations."""
    vl = ctypes.CDLL(LIBRARY)
    vl.vl_set_num_threads(ctypes.c_size_t(1))
    arrays = mixture.means, mixture.variances, mixture.weights, points
    means, variances, weights, data = (np.ascontiguousarray(array, np.float32) for array in arrays)
    size, d, count = map(ctypes.c_size_t, (*means.shape, len(data)))
    vector, as_float, no_flags = np.empty(2 * means.size, np.float32), 1, 0
    model = means.ctypes, d, size, variances.ctypes, weights.ctypes
    vl.vl_fisher_encode(vector.ctypes, as_float, *model, data.ctypes, count, no_flags)
    return vector
