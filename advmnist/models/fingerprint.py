"""A hash of what a model is, so that a changed model never shares a row with its former self."""

import contextlib
import hashlib
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from torch import nn

_LIBRARIES = [
    Path(__file__).resolve().parents[1],
    *(Path(sysconfig.get_path(kind)).resolve() for kind in ("stdlib", "purelib", "platlib")),
]


def own_file(module: ModuleType | None) -> Path | None:
    """The module's source file, if it is the user's and not an installed library's."""
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    if not isinstance(file, str) or not file.endswith(".py") or not Path(file).is_absolute():
        return None
    path = Path(file).resolve()
    installed = "site-packages" in path.parts or any(path.is_relative_to(root) for root in _LIBRARIES)
    return None if installed else path


def digest(*parts: str) -> str:
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", "\n".join(parts))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def shapes_of(network: nn.Module) -> str:
    return str([(name, tuple(weight.shape)) for name, weight in network.named_parameters()])


def layers_of(network: nn.Module) -> str:
    """The layers, and plain attributes such as a dropout rate that only `forward` reads."""
    settings = [
        (name, value)
        for layer in network.modules()
        if not type(layer).__module__.startswith("torch.")
        for name, value in vars(layer).items()
        if isinstance(value, int | float | str | FunctionType | BuiltinFunctionType)
    ]
    return f"{network!r}\n{shapes_of(network)}\n{_text(settings)}"


def parameters_of(estimator: Any) -> str:
    """Every parameter but `random_state`, which each run sets to its seed."""
    parameters = estimator.get_params(deep=True)
    kept = {name: value for name, value in parameters.items() if not name.endswith("random_state")}
    return f"{type(estimator).__name__} {_text(kept)}"


def code_of(factory: Any, made: Any) -> str:
    """The user's code behind a factory and what it made: whole files, or bytecode in a notebook or script."""
    classes = {type(layer) for layer in made.modules()} if isinstance(made, nn.Module) else {type(made)}
    definitions = [factory, *(base for each in classes for base in each.__mro__)]
    return "\n".join(sorted({text for definition in definitions for text in _code(definition)}))


def _code(definition: Any) -> Iterator[str]:
    if isinstance(definition, partial):
        yield _text([definition.args, definition.keywords])
        definition = definition.func
    home = getattr(definition, "__module__", "")
    if home == "__main__":  # the rest of a script, such as its calls to `bench`, is no part of the model
        members = vars(definition).values() if inspect.isclass(definition) else [definition]
        yield from (_text(member) for member in members if isinstance(member, FunctionType))
    elif file := own_file(sys.modules.get(home)):
        with contextlib.suppress(OSError):
            yield file.read_text(encoding="utf-8", errors="replace")
        if isinstance(definition, FunctionType):
            yield _text(_captured(definition))


def _captured(function: FunctionType) -> list[tuple[str, Any]]:
    """The plain values that a function reads from outside, such as a loop's variable."""
    outside = inspect.getclosurevars(function)
    values = {**outside.globals, **outside.nonlocals}.items()
    return sorted((name, value) for name, value in values if isinstance(value, int | float | str | tuple))


def _text(value: Any) -> str:
    match value:
        case dict():
            return str(sorted((str(name), _text(item)) for name, item in value.items()))
        case list() | tuple():
            return str([_text(item) for item in value])
        case set() | frozenset():
            return str(sorted(map(_text, value)))
        case np.ndarray():
            return str(value.tolist())
        case FunctionType():
            return _text([value.__code__, value.__defaults__, _captured(value)])
        case CodeType():
            return _text([value.co_code, value.co_consts, value.co_names])
    return type(value).__name__ if hasattr(value, "get_params") and not inspect.isclass(value) else repr(value)
