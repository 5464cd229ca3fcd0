"""What every public function has round it."""

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from typing import Any, TypeAlias, TypeVar, cast

from histo._core.arguments import UnsupportedType, blame
from histo._core.backend import Backend
from histo._core.frameworks import finders
from histo._core.subclasses import is_masked, overrides_numpy

_F = TypeVar("_F", bound=Callable[..., Any])
_Test: TypeAlias = Callable[[dict[str, Any]], bool]


class _Modules:
    """Has the imported modules as attributes.

    Dynamo would walk all of a dictionary, and fail if another thread then imports.
    """

    torch: Any = None


imported = _Modules()
imported.__dict__ = sys.modules


def lacks(*names: str) -> _Test:
    return lambda given: all(given.get(name) is None for name in names)


def public(
    original: Callable[..., Any] | None = None,
    shares: Collection[str] = (),
    waits: _Test | None = None,
    passes_to: Callable[..., object] | None = None,
) -> Callable[[_F], _F]:
    """Declares how a function is traced, and what does the work that histo cannot.

    `original` is NumPy's function. It gets the dtypes that the compiler lacks, and
    arrays that override it. It has the positional parameters, and the keywords that
    it `shares`. `waits` takes the arguments by name, and says whether the call has
    to read its samples, in which case it breaks a graph of `torch.compile`. The
    signature that users see has the keywords that the function `passes_to` another.
    """

    def decorate(function: _F) -> _F:
        parameters = list(inspect.signature(function).parameters.values())
        if passes_to:
            passed = inspect.signature(passes_to).parameters.values()
            parameters[-1:] = [p for p in passed if p.kind == p.KEYWORD_ONLY]
        signature = inspect.Signature(parameters)
        names = tuple(p.name for p in parameters if p.kind != p.KEYWORD_ONLY)

        def numpy_takes(args: Any, kwargs: Any) -> bool:
            """NumPy lacks histo's keywords, and would ignore a mask."""
            is_known = original is not None and kwargs.keys() <= {*names, *shares}
            return is_known and not is_masked((*args, *kwargs.values()))

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if imported.torch and imported.torch.compiler.is_dynamo_compiling():
                from histo._pytorch import dynamo

                breaks = waits is not None and waits(dict(zip(names, args), **kwargs))
                return dynamo.trace(address, breaks, args, kwargs)
            if original and not (args and finders[type(args[0])]):
                values = (*args, *kwargs.values()) if kwargs else args
                if overrides_numpy(values) and numpy_takes(args, kwargs):
                    return original(*args, **kwargs)
            try:
                return function(*args, **kwargs)
            except TypeError as error:
                # A wrong keyword must not be blamed on the function that it reached.
                signature.bind(*args, **kwargs)
                if not isinstance(error, UnsupportedType):
                    raise
                if not (original and error.is_numpy and numpy_takes(args, kwargs)):
                    raise TypeError(str(error)) from None
                try:
                    return original(*args, **kwargs)
                except (TypeError, ValueError) as refusal:
                    raise blame(str(error), refusal) from None

        address = f"{function.__module__}:{function.__name__}"
        wrapper.__dict__["__signature__"] = signature
        return cast(_F, wrapper)

    return decorate


def join_group(backend: Backend, group: object) -> Backend:
    if backend.name != "torch":
        raise TypeError("`group` needs the samples to be PyTorch tensors")
    from histo._pytorch.distributed import GroupBackend

    return GroupBackend(backend.device, group)
