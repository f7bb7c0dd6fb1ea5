"""CVAT's XML: images with their shapes and tags, or the tracks through a video's frames."""

from pathlib import Path

from mtmkl.datasets.files import kind_of, read_xml, start_of
from mtmkl.datasets.formats.labels import ImageLabels


def find(files: list[Path], labels: ImageLabels) -> list[Path]:
    return [path for path in files if kind_of(path) == ".xml" and "<annotations" in start_of(path)]


def read(files: list[Path], labels: ImageLabels) -> None:
    for path in files:
        root = read_xml(path, labels.options.encoding)
        for image in root.findall("image"):
            subset, name = image.get("subset", ""), image.get("name", "")
            in_subset = f"{subset}/{name}"  # A project keeps each subset in a folder.
            item = labels.locate(in_subset if labels.index.candidates(in_subset) else name, path)
            labels.imply_part(item, Path(subset or path.name))
            for shape in image.findall("*[@label]"):  # Not the points within a skeleton.
                labels.add(item, shape.attrib["label"])
        for track in root.findall("track[@label]") + root.findall("tag[@label]"):
            for shape in track.iterfind("*[@frame]") if track.tag == "track" else [track]:
                item = labels.locate(f"frame_{shape.get('frame', ''):0>6}", path)
                if shape.get("outside") != "1":
                    labels.add(item, track.attrib["label"])
