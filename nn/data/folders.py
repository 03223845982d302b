"""Listing the images of a folder or a zip archive, with the classes that its subfolders name."""

import os
import posixpath
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from nn.data import ids
from nn.data.formats import Album, Picture
from nn.errors import Error, counted, some_of

PARTS = {"train": ("train", "training"), "test": ("test", "testing", "val", "valid", "validation")}


def album(folder: Path, part: str) -> Album:
    return _album({path.relative_to(folder).as_posix(): path for path in _files_under(folder)}, folder, part)


def zipped_album(archive: zipfile.ZipFile, members: list[str], name: str, part: str) -> Album:
    """Zipping a folder puts that folder at the top, and it is no class."""
    root = zipfile.Path(archive)
    images = [member for member in members if ids.is_image_name(member)]
    top = PurePosixPath(posixpath.commonpath([posixpath.dirname(member.lstrip("/")) for member in images])).parts
    inside = {PurePosixPath(member).parts: member for member in members}
    files = {"/".join(parts[len(top) :]): root / member for parts, member in inside.items() if parts[: len(top)] == top}
    return _album(files, Path(name, *top), part)


def is_hidden(name: str) -> bool:
    """Such as .DS_Store, .ipynb_checkpoints and __MACOSX."""
    return name.startswith((".", "__")) or name.lower() in ("thumbs.db", "desktop.ini")


def _files_under(folder: Path) -> Iterator[Path]:
    """Links to folders are followed, unless they lead back up."""

    def walk(here: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        with os.scandir(here) as entries:
            found = [(Path(entry), entry.is_dir()) for entry in entries if not is_hidden(entry.name)]
        for path, is_folder in found:
            if not is_folder:
                yield path
            elif not any(each.is_relative_to(path.resolve()) for each in above):
                yield from walk(path, (*above, path.resolve()))

    return walk(folder, (folder.resolve(),))


def _album(files: dict, root: Path, part: str) -> Album:
    """`files` has each file by its path under the root."""
    images, notes = sorted(filter(ids.is_image_name, files), key=ids.natural_order), []
    if not images:
        raise Error("it holds no PNG, JPEG or other image files")
    subfolders = sorted({name.partition("/")[0] for name in images if "/" in name})
    in_subfolders = all("/" in name for name in images)
    if in_subfolders and {name.lower() for name in subfolders} <= {*PARTS["train"], *PARTS["test"]}:
        chosen = next((name for word in PARTS[part] for name in subfolders if name.lower() == word), None)
        if chosen is None:
            raise Error(f"its subfolders ({some_of(subfolders)}) are not classes, and none is named {part}")
        inner = {name.partition("/")[2]: file for name, file in files.items() if name.startswith(f"{chosen}/")}
        found = _album(inner, root / chosen, part)
        return Album(found.pictures, (f"subfolder {chosen}", *found.notes))
    if others := sorted(files.keys() - set(images)):
        endings = sorted({PurePosixPath(name).suffix or name for name in others})
        notes.append(f"{counted(len(others), 'other file')} skipped ({some_of(endings)})")
    if in_subfolders:
        notes.append("labels from the subfolders")
    prefix = "" if root == Path() else os.path.join(root, "")
    pictures = [
        Picture(prefix + name.replace("/", os.sep), files[name], name.partition("/")[0] if in_subfolders else None)
        for name in images
    ]
    return Album(pictures, tuple(notes))
