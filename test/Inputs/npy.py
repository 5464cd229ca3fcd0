"""Writes and reads the arrays of tests.

save PATH DTYPE VALUE...   writes a vector
matrix PATH DTYPE ROW...   writes a matrix, with commas inside each row
show PATH                  prints the elements that are not zero
"""

import sys

import numpy as np

command, path, *rest = sys.argv[1:]
if command == "save":
    np.save(path, np.array(rest[1:]).astype(rest[0]))
elif command == "matrix":
    rows = [row.replace(",", " ").split() for row in rest[1:]]
    np.save(path, np.array(rows).astype(rest[0]))
else:
    array = np.load(path)
    nonzero = {int(i): array.flat[i].item() for i in np.flatnonzero(array)}
    print(array.dtype, array.shape, nonzero)
