"""The frameworks that the program has imported. histo imports none by itself."""

import sys


class _Modules:
    """Has them as attributes.

    Dynamo would walk all of a dictionary, and fail if another thread then imports.
    """


_modules = _Modules()
_modules.__dict__ = sys.modules


def is_dynamo_compiling() -> bool:
    torch = getattr(_modules, "torch", None)
    return torch is not None and torch.compiler.is_dynamo_compiling()
