"""Decoding an image file to the upright RGB picture that a viewer shows."""

import threading
from contextlib import ExitStack
from pathlib import Path, PurePath

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mtmkl.errors import InputError

# Pillow also opens formats that run other programs, such as EPS; those stay out.
DECODERS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "TIFF", "GIF", "PPM", "JPEG2000")
IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".bmp", ".tif", ".tiff"),
    *(".gif", ".ppm", ".pgm", ".pbm", ".pnm", ".jp2"),
    *(".heic", ".heif", ".jxl", ".dcm"),  # These are reported as unreadable, not passed over.
}
LFS_POINTER = b"version https://git-lfs"
ONLY_A_POINTER = "is a Git LFS pointer, and not the file: run git lfs pull"
MAX_PIXELS = 250_000_000
WHITES = (1, 255, 1023, 4095, 16383, 65535)
# Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low one.
OTHER_BYTE_ORDER = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}
GreyRanges = dict[str, list[float]]
"""The values of black and white: under 'I' for deep integers, and under 'F' for floats."""
_OPENING = threading.Lock()


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def load_image(
    path: Path, max_side: int = 500, grey_ranges: GreyRanges | None = None
) -> np.ndarray:
    """The upright picture as uint8 (height, width, 3), scaled down to at most ``max_side``.

    ``grey_ranges`` puts the deep images of a set on one scale; without it each has its own.
    """
    image, size, _ = _decode(Path(path), max_side)
    if (values := _deep_values(Path(path), image)) is not None:
        ((kind, own),) = _grey_range(values).items()
        black, white = (grey_ranges or {}).get(kind, own)
        levels = np.rint((values.astype("f4").clip(black, white) - black) * (255 / (white - black)))
        levels[values == image.info.get("transparency", np.nan)] = 255
        image = Image.fromarray(levels.astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert("RGB").resize(size, Image.Resampling.LANCZOS, reducing_gap=3.0))


def verify_image(path: Path) -> tuple[bool, GreyRanges]:
    """Whether an image must be turned, and its range if it is deep. Raises as `load_image` does."""
    image, _, is_turned = _decode(path, max_side=1)
    values = _deep_values(path, image)
    return is_turned, {} if values is None else _grey_range(values)


def _decode(
    path: Path, max_side: int, low_bytes: bool = False
) -> tuple[Image.Image, list[int], bool]:
    """The upright pixels, the size to scale them to, and whether they were turned."""
    try:
        with path.open("rb") as stream:
            if stream.read(len(LFS_POINTER)) == LFS_POINTER:
                raise InputError(f"{path} {ONLY_A_POINTER}.")
            # Pillow's own limit lies below a phone's 200 megapixels, and is a global.
            with _OPENING, ExitStack() as restore:
                restore.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
                Image.MAX_IMAGE_PIXELS = None
                image = Image.open(stream, formats=DECODERS)
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                for number, tile in enumerate(image.tile):
                    mode, *rest = tile.args if isinstance(tile.args, tuple) else [tile.args]
                    image.info["has_low_bytes"] = mode in OTHER_BYTE_ORDER
                    if low_bytes:
                        image.tile[number] = tile._replace(args=(OTHER_BYTE_ORDER[mode], *rest))  # type: ignore[index]
                if image.format == "TIFF":
                    image.load()  # This tests the limit again, and turns the image by itself.
            size = [max(1, round(n * min(1, max_side / max(image.size)))) for n in image.size]
            # JPEG can skip detail while it decodes. Twice the final size loses nothing visible.
            image.draft(None, (2 * size[0], 2 * size[1]))
            image.load()
            turn = image.getexif().get(ExifTags.Base.Orientation)
            ImageOps.exif_transpose(image, in_place=True)
        return image, size[::-1] if turn in range(5, 9) else size, turn in range(2, 9)
    except Exception as error:  # Pillow's decoders raise many types for a damaged file.
        raise InputError(f"{path} {_cause(path, error)}.") from error


def _cause(path: Path, error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "is missing"
    if isinstance(error, Image.DecompressionBombError):
        return f"has more than the limit of {MAX_PIXELS:,} pixels; scale it down"
    if isinstance(error, UnidentifiedImageError):
        return "is in no format that is read; save it as PNG" if path.stat().st_size else "is empty"
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror}"
    return "is truncated or damaged"


def _deep_values(path: Path, image: Image.Image) -> np.ndarray | None:
    """The pixels, if they have more than 8 bits: Pillow's ``convert`` would clip them to white."""
    if image.info.get("has_low_bytes") is True:
        return 256 * np.asarray(image, np.uint16) + _decode(path, 1, low_bytes=True)[0]  # type: ignore[operator]
    return np.nan_to_num(image, posinf=0, neginf=0) if image.mode[0] in "IF" else None  # type: ignore[call-overload]


def _grey_range(values: np.ndarray) -> GreyRanges:
    """Deep files state no range. A usual one is taken if they use enough of it."""
    kind, slack = ("F", 1.05) if values.dtype.kind == "f" else ("I", 1)  # Filters overshoot.
    low, high = float(values.min()), max(0.0, float(values.max()))
    white = next((top for top in WHITES if top / 16 <= high <= slack * top), high or 1)
    return {kind: [low if low < -0.05 * white else 0, white]}
