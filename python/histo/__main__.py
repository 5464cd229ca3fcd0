"""Tells a build where the package's headers, libraries and CMake package are."""

import argparse

from histo._tools import PREFIX

parser = argparse.ArgumentParser("python -m histo", description=__doc__)
parser.add_argument(
    "--prefix", action="store_true", required=True, help="for CMAKE_PREFIX_PATH"
)
parser.parse_args()
print(PREFIX)
