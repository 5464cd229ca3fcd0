"""Draws a function of several ops, and takes the same steps in NumPy.

Floats are small whole numbers, so that every order of adding them is exact.
Run as a script, it prints so many functions that must fuse.
"""

import random
import sys
from dataclasses import dataclass

import numpy as np

BINS = 5
SCALAR = np.int32(0)
TYPES = {"int32": "i32", "float32": "f32", "bool": "i1"}
BINARY = {
    "i32": {"addi": np.add, "andi": np.bitwise_and, "maxsi": np.maximum},
    "f32": {"subf": np.subtract, "minimumf": np.minimum},
}


def is_dynamic(size):
    """A product of sizes is then dynamic just if one of them is."""
    return size % 7 == 0


def get_type(array):
    sizes = "".join("?x" if is_dynamic(n) else f"{n}x" for n in array.shape)
    return f"tensor<{sizes}{TYPES[array.dtype.name]}>"


@dataclass(eq=False)
class Value:
    name: str
    array: np.ndarray
    is_in_memory: bool = True
    """False for what fusion is to compute inside a histogram."""

    @property
    def element(self):
        return TYPES[self.array.dtype.name]

    def __str__(self):
        return f"{self.name} : {get_type(self.array)}"


class Function:
    def __init__(self, seed, fuses=False):
        """With `fuses`, it draws nothing that would be left beside the histograms."""
        self.fuses = fuses
        self.random = random.Random(seed)
        self.lines, self.values, self.histograms, self.inits = [], [], [], []
        shape = self.random.choice([(70,), (66,), (5, 5), (3, 42), (14, 7)])
        for i, dtype in enumerate(["int32", "int32", "float32"]):
            array = np.random.default_rng([seed, i]).integers(-1, 7, shape)
            self.values.append(Value(f"%in{i}", array.astype(dtype)))
        self.arguments = list(self.values)

        steps = [self.combine, self.cast, self.slice, self.reshape, self.count]
        for step in self.random.choices(steps, [3, 1, 1, 1, 3], k=seed % 9):
            step()
        self.count()
        self.results = [h for h in self.histograms[:-1] if self.flip()]
        self.results.append(self.histograms[-1])

    def __str__(self):
        types = ", ".join(get_type(result.array) for result in self.results)
        return "\n  ".join(
            [
                f"func.func @f({', '.join(map(str, self.arguments))}) -> ({types}) {{",
                *self.lines,
                f"return {', '.join(r.name for r in self.results)} : {types}\n}}",
            ]
        )

    def flip(self):
        return self.random.random() < 0.5

    def pick(self, element=None, like=None):
        return self.random.choice(
            [
                value
                for value in self.values
                if element in (None, value.element)
                and (like is None or value.array.shape == like.array.shape)
            ]
        )

    def emit(self, text, array=SCALAR):
        """`TYPE` in the text is that of the result."""
        value = Value(f"%{len(self.lines)}", np.asarray(array))
        self.lines.append(f"{value.name} = {text.replace('TYPE', get_type(array))}")
        return value

    def add(self, text, array, is_in_memory=False):
        self.values.append(self.emit(text, array))
        self.values[-1].is_in_memory = is_in_memory

    def can_view(self, value):
        return value.is_in_memory or not self.fuses

    def scalar(self, number, type="index"):
        return self.emit(
            f"arith.constant {number}{'.0' * (type == 'f32')} : {type}"
        ).name

    def size(self, size):
        for value in reversed(self.values):
            if size in value.array.shape:
                dim = self.scalar(value.array.shape.index(size))
                text = f"tensor.dim {value.name}, {dim} : {get_type(value.array)}"
                return self.emit(text).name
        return self.scalar(size)

    def empty(self, like):
        sizes = ", ".join(self.size(n) for n in like.shape if is_dynamic(n))
        return self.emit(f"tensor.empty({sizes}) : TYPE", like)

    def combine(self):
        a = self.pick()
        b = self.pick(a.element, like=a)
        op, compute = self.random.choice(list(BINARY[a.element].items()))
        self.add(f"arith.{op} {a.name}, {b}", compute(a.array, b.array))

    def cast(self):
        a = self.pick()
        op, dtype = ("sitofp", "float32") if a.element == "i32" else ("fptosi", "int32")
        self.add(f"arith.{op} {a} to TYPE", a.array.astype(dtype))

    def slice(self):
        a = self.pick()
        if not self.can_view(a):
            return
        part, rest = a.array[::2], a.array.ndim - 1
        sizes = ", ".join(self.size(n) if is_dynamic(n) else str(n) for n in part.shape)
        ranges = f"{[0] + [0] * rest} [{sizes}] {[2] + [1] * rest}"
        self.add(
            f"tensor.extract_slice {a.name}{ranges} : {get_type(a.array)} to TYPE",
            part,
            True,
        )

    def reshape(self):
        a = self.pick()
        if a.array.ndim == 1:
            # Its result may be all that gives the new dimension a size.
            if self.fuses:
                return
            both = np.stack([a.array, a.array])
            operands = f"ins({a}) outs({self.empty(both)})"
            self.add(f"linalg.broadcast {operands} dimensions = [0]", both)
        elif self.flip() or self.fuses and a not in self.arguments:
            operands = f"ins({a}) outs({self.empty(a.array.T)})"
            self.add(f"linalg.transpose {operands} permutation = [1, 0]", a.array.T)
        else:
            types = f"{get_type(a.array)} into TYPE"
            self.add(
                f"tensor.collapse_shape {a.name} [[0, 1]] : {types}",
                a.array.ravel(),
                True,
            )

    def draw_binning(self, x):
        """The op, its clauses, and each sample's bin."""
        if self.flip() and x.element == "i32":
            return "bincount", "", x.array
        if self.flip():
            lo, hi = self.scalar(0, x.element), self.scalar(2 * BINS, x.element)
            return "even", f"range({lo}, {hi} : {x.element}) upper open", x.array // 2
        edges = np.int32([-2, 0, 0, 1, 4, 9])
        constant = self.emit(f"arith.constant dense<{edges.tolist()}> : TYPE", edges)
        bins = np.searchsorted(edges, x.array, "right") - 1
        return "range", f"edges({constant}) upper open", bins

    def draw_updates(self, x):
        """The operands, and what each sample adds."""
        operands, updates = f"ins({x})", np.ones_like(x.array, "int32")
        if self.flip():
            weights = self.pick(like=x)
            operands, updates = f"{operands} weights({weights})", weights.array
        if self.flip():
            y = self.pick(x.element, like=x)
            if x.element == "i32":
                mask = self.emit(f"arith.trunci {y} to TYPE", y.array % 2 == 1)
            else:
                mask = self.emit(f"arith.cmpf ole, {x.name}, {y}", x.array <= y.array)
            operands, updates = f"{operands} mask({mask})", updates * mask.array
        return operands, updates

    def draw_init(self, like):
        """An output, which others may share, and whether it has no contents."""
        earlier = [
            (init, is_empty)
            for init, is_empty in self.inits
            if (init.array.shape, init.array.dtype) == (like.shape, like.dtype)
        ]
        if earlier and self.flip() and not self.fuses:
            return self.random.choice(earlier)
        init, is_empty = self.empty(like), self.flip()
        if not is_empty:
            start = 0 if self.fuses else self.random.choice([0, 0, 0, 2])
            value = f"{self.scalar(start, init.element)} : {init.element}"
            text = f"linalg.fill ins({value}) outs({init}) -> TYPE"
            init = self.emit(text, np.full_like(like, start))
        self.inits.append((init, is_empty))
        return init, is_empty

    def count(self):
        x = self.pick()
        op, clauses, bins = self.draw_binning(x)
        operands, updates = self.draw_updates(x)
        axes = list(range(x.array.ndim))
        if self.flip():
            axes = [self.random.choice(axes)]
        hits = bins[..., None] == np.arange(BINS)
        totals = (hits * updates[..., None]).sum(tuple(axes), updates.dtype)

        init, is_empty = self.draw_init(totals)
        # A fill fuses only into an op that adds to it, once.
        must_add = self.fuses and not is_empty
        overwrites = is_empty or self.random.random() < 0.2 and not must_add
        flags = "overwrite" * overwrites + " deterministic" * self.flip()
        text = f"histo.{op} {flags} {operands} axes {axes} {clauses}"
        turns = 1 if must_add else self.random.choice([1, 1, 1, 1, 3])
        if turns == 1:
            text += f" outs({init}) -> TYPE"
        else:
            zero, end, one = map(self.scalar, (0, turns, 1))
            text = f"""scf.for %i = {zero} to {end} step {one}
                iter_args(%before = {init.name}) -> TYPE {{
              %after = {text} outs(%before : TYPE) -> TYPE
              scf.yield %after : TYPE
            }}"""
        result = self.emit(text, totals if overwrites else init.array + turns * totals)
        self.histograms.append(result)
        self.inits.append((result, False))
        if abs(result.array).max() < 200:
            self.values.append(result)


if __name__ == "__main__":
    functions = (Function(seed, fuses=True) for seed in range(int(sys.argv[1])))
    print(*functions, sep="\n// -----\n")
