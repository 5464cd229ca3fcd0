"""Runs the Python blocks of Markdown pages; those of one page share their names."""

import re
import sys
from pathlib import Path


def run_page(page: Path) -> None:
    text = page.read_text()
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    if not blocks:
        sys.exit(f"{page} has no Python")
    names: dict[str, object] = {"__name__": "__main__"}
    for block in blocks:
        # The padding gives a traceback the page's own line numbers.
        padding = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(padding + block[1], page, "exec"), names)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        run_page(Path(argument))
