import hashlib
import struct
import zlib

import numpy as np
import pytest
import tifffile
from label_files import read, write, write_images
from PIL import Image, ImageOps

from mtmkl.datasets.files import find_images
from mtmkl.datasets.images import load_image
from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.errors import InputError

GREY = np.add.outer(np.arange(24) * 4, np.arange(40) * 3).astype(np.uint8)
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])


def difference(first, second):
    assert first.shape == second.shape
    assert first.dtype == np.uint8
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_gives_the_upright_picture(tmp_path, suffix, orientation):
    stored = Image.fromarray(COLOUR)
    exif = stored.getexif()
    exif[0x0112] = orientation
    stored.save(tmp_path / f"a.{suffix}", exif=exif)
    upright = np.array(ImageOps.exif_transpose(stored))
    assert difference(load_image(tmp_path / f"a.{suffix}"), upright) < 4


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("grey.png", Image.fromarray(GREY), np.dstack([GREY] * 3)),
        ("palette.png", Image.fromarray(COLOUR).quantize(256), COLOUR),
        ("cmyk.jpg", Image.fromarray(COLOUR).convert("CMYK"), COLOUR),
        ("cmyk.tif", Image.fromarray(COLOUR).convert("CMYK"), COLOUR),
        ("deep.png", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        ("deep.tif", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        ("float.tif", Image.fromarray(GREY / np.float32(255)), np.dstack([GREY] * 3)),
        *(
            (f"a.{end}", Image.fromarray(COLOUR), COLOUR)
            for end in ("JPG", "jpeg", "webp", "avif", "bmp")
        ),
    ],
)
def test_every_mode_and_format_gives_the_same_picture(tmp_path, name, image, expected):
    image.save(tmp_path / name)
    assert find_images(tmp_path) == [tmp_path / name]
    assert difference(load_image(tmp_path / name), expected) < 4


def test_a_png_named_jpg_is_read(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.jpg", "PNG")
    assert difference(load_image(tmp_path / "a.jpg"), COLOUR) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_hidden_colours_stay_hidden(tmp_path, mode):
    if mode == "P":
        image = Image.fromarray(np.uint8(GREY > 100), "P")
        image.putpalette([255, 0, 0, 0, 0, 0])
        image.save(tmp_path / "a.png", transparency=0)
    else:
        alpha = np.uint8(255 * (GREY > 100))
        Image.fromarray(np.dstack([COLOUR, alpha])).convert(mode).save(tmp_path / "a.png")
    picture = load_image(tmp_path / "a.png")
    assert (picture[GREY <= 100] == 255).all()
    assert (picture[GREY > 100] < 255).all()


def test_litter_and_earlier_output_are_not_images(tmp_path):
    litter = ["._a.jpg", "__MACOSX/a.jpg", ".ipynb_checkpoints/a.jpg", "out/figures/beta.png"]
    write_images(tmp_path, ["b/a.jpg", "a.jpg", *litter])
    for name in (".DS_Store", "Thumbs.db", "notes.txt", "out/.mtmkl-output"):
        write(tmp_path / name, "x")
    (tmp_path / "b/circle").symlink_to(tmp_path)
    assert find_images(tmp_path) == [tmp_path / "a.jpg", tmp_path / "b/a.jpg"]


def test_a_50_megapixel_photograph_is_scaled_down(tmp_path):
    Image.new("L", (8660, 5774), 90).save(tmp_path / "a.jpg")
    assert difference(load_image(tmp_path / "a.jpg"), np.full((333, 500, 3), 90)) < 1


@pytest.mark.parametrize(("size", "shape"), [((1, 1), (1, 1, 3)), ((3000, 1), (1, 500, 3))])
def test_tiny_and_flat_images_load(tmp_path, size, shape):
    Image.new("RGB", size, "red").save(tmp_path / "a.png")
    assert difference(load_image(tmp_path / "a.png"), np.broadcast_to([255, 0, 0], shape)) == 0


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    content = bytearray((write_images(tmp_path, ["a.png"]) / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(InputError, match="limit of 250,000,000 pixels"):
        load_image(write(tmp_path / "a.png", bytes(content)))


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(0, 1023, "u2"), (0, 4095, "u2"), (0, 1.01, "f4"), (-0.02, 1, "f4"), (-0.2, 1.3, "f4")],
)
def test_deep_images_keep_their_grey_levels(tmp_path, low, high, dtype):
    Image.fromarray(np.linspace(low, high, 4096).reshape(64, 64).astype(dtype)).save(
        tmp_path / "a.tif"
    )
    assert len(np.unique(load_image(tmp_path / "a.tif"))) == 256


@pytest.mark.parametrize("saved", [{}, {"byteorder": ">"}, {"compression": "zlib"}])
def test_deep_colour_keeps_its_levels(tmp_path, saved):
    colours = np.random.default_rng(0).integers(0, 4096, (9, 7, 3), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", colours, **saved)
    assert difference(load_image(tmp_path / "a.tif"), np.rint(colours / 4095 * 255)) == 0


def test_a_set_has_one_scale_and_only_changed_pixels_change_a_checksum(tmp_path):
    write_images(tmp_path, ["a/plain.png", "b/plain.png"])
    for name, value in (("a/dim.png", 800), ("b/bright.png", 4000)):
        Image.fromarray(np.full((4, 4), value, np.uint16)).save(tmp_path / name)
    dataset = inspect_dataset(read(tmp_path), min_positives=2)
    assert load_image(tmp_path / "a/dim.png", 500, dataset.grey_ranges).max() == 50
    plain = [hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() for name in dataset.names]
    assert [checksum in plain for checksum in dataset.checksums] == [False, True, False, True]


def test_an_image_is_turned_before_it_is_scaled(tmp_path):
    upright = Image.fromarray(np.random.default_rng(0).integers(0, 256, (70, 45, 3), np.uint8))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.save(tmp_path / "a.png")
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "b.png", exif=exif)
    assert difference(load_image(tmp_path / "a.png", 20), load_image(tmp_path / "b.png", 20)) == 0
    assert Image.MAX_IMAGE_PIXELS < 100_000_000
