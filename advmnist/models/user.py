"""Finding the user's own model, and making sure that each call of it is fresh."""

import importlib
import sys
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from torch import nn

from advmnist.errors import AdvmnistError, explained, unknown
from advmnist.models.fingerprint import digest

WHY_FRESH = "Every run needs fresh weights, because one split's test images are in another's training side."


def import_model(reference: str) -> tuple[str, Any, ModuleType]:
    """The name, the object and the module behind `file.py:Name` or `package.module:name`."""
    location, _, attribute = reference.rpartition(":")
    if reference.endswith(".py") or not location or not attribute:
        raise AdvmnistError(f"Name both the file and the class or function, as in net.py:Net, not {reference}.")
    with explained(f"Cannot import {location}"):
        if location.endswith(".py"):
            path = Path(location).expanduser().resolve()
            module, location = _import_file(path), path.name
        else:
            _add_to_path(Path.cwd())
            module = importlib.import_module(location)
    try:
        return f"{location}:{attribute}", reduce(getattr, attribute.split("."), module), module
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value) or is_estimator(value)]
        raise unknown(f"name in {location}:", attribute, names) from None


def is_estimator(thing: Any) -> bool:
    return not isinstance(thing, type | nn.Module) and hasattr(thing, "fit") and hasattr(thing, "get_params")


def as_factory(name: str, thing: Any) -> Callable[[], Any]:
    if isinstance(thing, nn.Module):
        raise AdvmnistError(f"{name} is a module instance. {WHY_FRESH} Pass its class, or a function that builds it.")
    if is_estimator(thing):
        from sklearn.base import clone

        return partial(clone, thing)
    if not callable(thing):
        raise AdvmnistError(f"{name} is neither a model's name, a factory nor a scikit-learn estimator.")
    return thing


def build_fresh(name: str, factory: Callable[[], Any]) -> Any:
    """Call the factory, and refuse it if a second call shares weights with the first."""
    with explained(f"Calling {name} without arguments failed"):
        first, second = factory(), factory()
    if isinstance(first, nn.Module):
        if _storages(first) & _storages(second):
            raise AdvmnistError(f"Two calls of {name} share parameters. {WHY_FRESH} Create the layers inside it.")
    elif not is_estimator(first) or not hasattr(first, "predict"):
        raise AdvmnistError(f"{name} gives a {type(first).__name__}, not a torch module or a scikit-learn classifier.")
    return first


def _storages(network: nn.Module) -> set[int]:
    return {
        id(weight) if nn.parameter.is_lazy(weight) else weight.untyped_storage().data_ptr()
        for weight in network.parameters()
    } - {0}


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise AdvmnistError(f"There is no file {path}.")
    source = path.read_bytes()
    # A name of its own, so that a file called `random.py` or `model.py` shadows nothing.
    name = f"advmnist_user_{digest(repr(source))}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _add_to_path(path.parent)
    # Not through importlib, whose bytecode cache can miss an edit made within the same second.
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
