"""Finding image files, and decoding each to the upright RGB picture that a viewer shows."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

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
# Deep files state no range, so the least usual one that fits is taken: of floats, or 8 to 16 bits.
WHITES = (1, 2, 4, 16, 255, 1023, 4095, 16383, 65535)
GreyRanges = dict[str, list[float]]
"""The values of black and white: under 'I' for deep integers, and under 'F' for floats."""
_OPENING = threading.Lock()


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def find_images(folder: Path) -> list[Path]:
    """The image files below a folder, sorted, without hidden files and system litter."""
    return [path for path in list_files(Path(folder)) if is_image(path)]


def load_image(
    path: Path, max_side: int = 500, grey_ranges: GreyRanges | None = None
) -> np.ndarray:
    """The upright picture as uint8 (height, width, 3), scaled down to at most ``max_side``.

    ``grey_ranges`` puts the deep images of a set on one scale; without it each has its own.
    """
    image, size, _ = _decode(Path(path), max_side)
    if own := _grey_ranges(image):
        image = _to_eight_bits(image, *(own | (grey_ranges or {}))[image.mode[0]])
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, BACKGROUND)
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return np.array(image.convert("RGB").resize(size, Image.Resampling.LANCZOS, reducing_gap=3.0))


def verify_image(path: Path) -> tuple[bool, GreyRanges]:
    """Whether an image must be turned, and its range if it is deep. Raises as `load_image` does."""
    image, _, is_turned = _decode(path, max_side=1)
    return is_turned, _grey_ranges(image)


@contextmanager
def _our_pixel_limit() -> Iterator[None]:
    """Pillow's own limit lies below a phone's 200 megapixels, and is a global."""
    with _OPENING:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def _decode(path: Path, max_side: int) -> tuple[Image.Image, tuple[int, int], bool]:
    """The upright pixels, the size to scale them to, and whether they were turned."""
    try:
        with path.open("rb") as stream:
            with _our_pixel_limit():
                image = Image.open(stream, formats=DECODERS)
                if image.width * image.height > limits.MAX_PIXELS:
                    raise Image.DecompressionBombError
                if image.format == "TIFF":
                    image.load()  # This tests the limit again, and turns the image by itself.
            width, height = _fit(image.size, max_side)
            # JPEG can skip detail while it decodes. Twice the final size loses nothing visible.
            image.draft(None, (2 * width, 2 * height))
            image.load()
            turn = image.getexif().get(ExifTags.Base.Orientation)
            ImageOps.exif_transpose(image, in_place=True)
        return (
            image,
            (height, width) if turn in range(5, 9) else (width, height),
            turn in range(2, 9),
        )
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
        return "is in no format that is read; save it as PNG" if path.stat().st_size else "is empty"
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror}"
    return "is truncated or damaged"


def _grey_ranges(image: Image.Image) -> GreyRanges:
    if image.mode[0] not in "IF":
        return {}
    values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
    slack = 1.05 if image.mode == "F" else 1  # Filters overshoot a little.
    depth, height = -float(values.min()), float(values.max())
    black, white = (next((w for w in WHITES if end <= slack * w), end) for end in (depth, height))
    return {image.mode[0]: [-black if depth > 0.05 * white else 0, white]}


def _to_eight_bits(image: Image.Image, black: float, white: float) -> Image.Image:
    """Scale deep grey values down; Pillow's ``convert`` would clip them to white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    grey = np.rint((values.clip(black, white) - black) * (255 / (white - black))).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)
