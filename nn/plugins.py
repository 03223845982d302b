"""A user's own activations, layers, costs and optimizers. Only `--plugin` ever loads code; a model never does."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from nn.errors import Error, MissingPluginError, PluginError, UncompilableError
from nn.files import cache
from nn.network import registry

_sources: dict[Path, bytes] = {}


def load(path: Path) -> None:
    """Run a file, whose decorators register its classes."""
    source, module = path.read_bytes(), ModuleType(f"plugin_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(path.absolute().parent))  # as a script may, it may import the files beside it
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as problem:
        raise Error(f"{path}: {_described(problem, str(path))}") from None
    if not any(cls.__module__ == module.__name__ for classes in registry.CLASSES.values() for cls in classes.values()):
        raise Error(f'{path}: it marks no class, as @nn.activation("name") does')
    _sources[path] = source


def key() -> str:
    """A hash of the files that were loaded, so that results are made again when one changes."""
    return cache.key(sorted(_sources.values()))


def named(role: str, name: str) -> type:
    """`role` is activation, cost or optimizer."""
    if name not in registry.CLASSES[role]:
        known = ", ".join(registry.CLASSES[role])
        raise Error(f"{role} must be one of {known}, not {name!r}; one of your own needs --plugin")
    return registry.CLASSES[role][name]


def registered(classes: list[type]) -> list[dict[str, str]]:
    """The role and the name of each of these classes that has them."""
    return [dict(zip(("role", "name"), registry.NAMES[cls], strict=True)) for cls in classes if cls in registry.NAMES]


def needs(classes: list[type]) -> list[dict[str, str]]:
    """For a model's file: which of these classes are plugins, by what names, and from where."""
    return [
        each | {"file": Path(_file_of(cls) or "").name}
        for cls in dict.fromkeys(classes)
        if not registry.is_built_in(cls)
        for each in registered([cls])
    ]


def require(needed: list[dict[str, str]]) -> None:
    for each in needed:
        if each["name"] not in registry.CLASSES[each["role"]]:
            how = f"pass --plugin with the file {each['file']!r}" if each["file"] else "define it again"
            raise MissingPluginError(f"this model needs the {each['role']} {each['name']!r}; {how}")


@contextmanager
def blamed(cls: type) -> Iterator[None]:
    """Whatever goes wrong in a plugin's class becomes one line that names it."""
    try:
        yield
    except Exception as problem:
        if registry.is_built_in(cls):
            raise
        raise PluginError(f"{cls.__name__}: {_described(problem, _file_of(cls))}") from None


def fault_behind(problem: Exception) -> Error | None:
    """The same for a fault that shows only in training, if it arose in a plugin."""
    files = set(map(str, _sources))
    frames = [
        frame.f_code for frame, _ in traceback.walk_tb(problem.__traceback__) if frame.f_code.co_filename in files
    ]
    return PluginError(f"{frames[-1].co_qualname}: {_described(problem, frames[-1].co_filename)}") if frames else None


def _file_of(cls: type) -> str | None:
    return getattr(sys.modules.get(cls.__module__), "__file__", None)


def _described(problem: Exception, file: str | None) -> str:
    frames = [frame for frame in traceback.extract_tb(problem.__traceback__) if frame.filename == file]
    where = f"line {frames[-1].lineno}: " if frames else ""
    if isinstance(problem, UncompilableError):
        return f"{where}{problem}. With --engine numpy, all of NumPy works."
    return f"{where}{problem}" if isinstance(problem, Error) else f"{where}{type(problem).__name__}: {problem}"
