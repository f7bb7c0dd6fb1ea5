"""Finding image files, and decoding each to the upright RGB picture that a viewer shows."""

from pathlib import Path, PurePath

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from mtmkl.datasets import limits
from mtmkl.datasets.files import list_files
from mtmkl.errors import InputError

# Pillow also opens formats that run other programs, such as EPS; those stay out.
DECODERS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "TIFF", "GIF", "PPM", "JPEG2000")
DECODED_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".bmp", ".tif", ".tiff"),
    *(".gif", ".ppm", ".pgm", ".pbm", ".pnm", ".jp2"),
}
# These count as images, so that they are reported instead of being passed over.
UNDECODED_SUFFIXES = {".heic", ".heif", ".jxl", ".dcm"}
IMAGE_SUFFIXES = DECODED_SUFFIXES | UNDECODED_SUFFIXES
BACKGROUND = "white"
TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit lies below a phone's 200 megapixels.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, limits.MAX_PIXELS)


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def find_images(folder: Path) -> list[Path]:
    """The image files below a folder, sorted, without hidden files and system litter."""
    return [path for path in list_files(Path(folder)) if is_image(path)]


def load_image(path: Path, max_side: int = 500) -> np.ndarray:
    """The upright picture as uint8 (height, width, 3), scaled down to at most ``max_side``."""
    image, size, upright = _decode(Path(path), max_side)
    image = _to_rgb(image)
    if image.size != size:
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3.0)
    return np.array(image if upright is None else image.transpose(upright))


def verify_image(path: Path) -> None:
    """Raise what `load_image` would. The whole file is decoded, a JPEG at 1/8 of its size."""
    _decode(path, max_side=1)


def _decode(
    path: Path, max_side: int
) -> tuple[Image.Image, tuple[int, int], Image.Transpose | None]:
    """The pixels, the size to scale them to, and the turn that sets them upright."""
    try:
        with path.open("rb") as stream:
            image = Image.open(stream, formats=DECODERS)
            if image.width * image.height > limits.MAX_PIXELS:
                raise Image.DecompressionBombError
            size = _fit(image.size, max_side)
            # JPEG can skip detail while it decodes. Twice the final size loses nothing visible.
            drafted = image.draft(None, (2 * size[0], 2 * size[1]))
            image.load()
            if not drafted:
                size = _fit(image.size, max_side)  # Loading turns a TIFF upright by itself.
            return image, size, TURN_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception as error:  # Pillow's decoders raise many types for a damaged file.
        raise InputError(f"{path} {_cause(path, error)}.") from error


def _fit(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    scale = min(1.0, max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _cause(path: Path, error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "is missing"
    if isinstance(error, Image.DecompressionBombError):
        return f"has more than the limit of {limits.MAX_PIXELS:,} pixels; scale it down"
    if isinstance(error, UnidentifiedImageError):
        if path.stat().st_size == 0:
            return "is empty"
        return "is not an image in a format that can be read; save it as JPEG or PNG"
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror}"
    return f"is truncated or damaged ({error})"


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, BACKGROUND)
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey values down; Pillow's ``convert`` would clip them to white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    brightest = float(values.max())
    # Floats and 32-bit integers state no range: take the smallest usual one that fits.
    whites = (65535.0,) if image.mode.startswith("I;16") else (1.0, 255.0, 65535.0, brightest)
    white = next(white for white in whites if brightest <= white)
    grey = np.rint(values.clip(min=0) * (255 / white)).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)
