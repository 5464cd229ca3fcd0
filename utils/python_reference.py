"""Prints docs/reference/python.md, from the package's docstrings."""

import inspect
import re
from typing import Any

import histo


def get_signature(name: str, value: Any) -> str:
    """Without the annotations, whose aliases Python would spell out."""
    signature = inspect.signature(value)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return f"histo.{name}{inspect.Signature(parameters)}"


def to_markdown(text: str) -> str:
    """Examples become blocks of code, and definitions become items of a list."""
    text = re.sub(r"^(\w+)\n {4}", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^>>> .*(\n.+)*", "```pycon\n\\g<0>\n```", text, flags=re.MULTILINE)


def main() -> None:
    print("<!-- ./dev reference makes this page from the docstrings. -->\n")
    print(f"# Python reference\n\n{to_markdown(inspect.getdoc(histo) or '')}")
    for name in histo.__all__:
        value = getattr(histo, name)
        if inspect.isfunction(value):
            print(f"\n## `{name}`\n\n`{get_signature(name, value)}`")
        elif inspect.isclass(value) and not issubclass(value, Exception):
            fields = "".join(
                f"\n- `{field}`" for field in getattr(value, "_fields", ())
            )
            print(f"\n## `{name}`" + (fields and f"\n{fields}"))
        else:
            continue
        print(f"\n{to_markdown(inspect.getdoc(value) or '')}")


if __name__ == "__main__":
    main()
