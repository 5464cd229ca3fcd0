"""Checks that each link among a project's pages leads to a file and a heading."""

import re
import sys
from pathlib import Path


def read_prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def list_anchors(page):
    """As GitHub names them."""
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", h).lower().replace(" ", "-") for h in headings}


def find_faults(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", read_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists():
            yield f"{link} does not exist"
        elif anchor and anchor not in list_anchors(target):
            yield f"{link} has no such heading"


root = Path(sys.argv[1])
pages = [*root.glob("*.md"), *root.glob("licenses/*.md"), *root.glob("docs/**/*.md")]
faults = [
    f"{page.relative_to(root)}: {fault}"
    for page in pages
    for fault in find_faults(page)
]
sys.exit("\n".join(faults) or None)
