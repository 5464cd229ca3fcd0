"""`save PATH DTYPE VALUE...` writes an array; `show PATH` prints its non-zeros."""

import sys

import numpy as np

command, path, *rest = sys.argv[1:]
if command == "save":
    np.save(path, np.array(rest[1:]).astype(rest[0]))
else:
    array = np.load(path)
    nonzero = {int(i): array.flat[i].item() for i in np.flatnonzero(array)}
    print(array.dtype, array.shape, nonzero)
