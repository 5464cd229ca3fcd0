"""The IR for a job. Sizes, bins and bounds are left as arguments."""

from collections.abc import Sequence

from histo._job import FLOW_BINS, TABLE_RULES, TYPES, Job, is_float
from histo._layout import Layout


def _get_scalar_type(dtype: str) -> str:
    return TYPES[dtype].removeprefix("u")


def _is_unsigned(dtype: str) -> bool:
    return dtype == "bool" or dtype.startswith("u")


def _count_tables(rules: Sequence[str]) -> int:
    return sum(rule in TABLE_RULES for rule in rules)


def _write_cast(value: str, source: str, target: str) -> str:
    """An op that converts a value between two dtypes."""
    types = _get_scalar_type(source), _get_scalar_type(target)
    before, after = (int(type.lstrip("bfi")) for type in types)
    sign = "u" if _is_unsigned(source) else "s"
    if types[0] == types[1]:
        op = "bitcast"
    elif is_float(source):
        op = "truncf" if before > after else "extf"
    elif is_float(target):
        op = f"{sign}itofp"
    else:
        op = "trunci" if before > after else f"ext{sign}i"
    return f"arith.{op} {value} : {types[0]} to {types[1]}"


def _get_array_type(array: Layout) -> str:
    layout = ""
    if not array.is_dense():
        # Rows that are too short for vector loads are best read as strided.
        last = "1" if array.strides[-1] == 1 and array.shape[-1] >= 8 else "?"
        layout = f", strided<[{'?, ' * (len(array.shape) - 1)}{last}]>"
    return f"memref<{'?x' * len(array.shape)}{TYPES[array.dtype]}{layout}>"


def _list(operands: dict[str, str]) -> str:
    return f"{', '.join(operands)} : {', '.join(operands.values())}"


class _Writer:
    """Writes a function of one `histo.generic`.

    It takes the arrays, the tables, the result, the bins and then any bounds.
    """

    def __init__(
        self, job: Job, arrays: Sequence[Layout], tables: Sequence[Layout], out: Layout
    ) -> None:
        self.job = job
        self.dtypes = [array.dtype for array in arrays]
        self.total = _get_scalar_type(job.dtype)
        self.inputs = {f"%in{i}": _get_array_type(a) for i, a in enumerate(arrays)}
        self.params = {f"%table{i}": _get_array_type(t) for i, t in enumerate(tables)}
        self.outputs = {"%out": _get_array_type(out)}
        self.scalars = {f"%size{i}": "index" for i in range(len(job.bins))}
        self.set_up: list[str] = []
        self.region: list[str] = []

        self.bound_type = "f64"
        self.bound_table = ""
        if len(tables) > _count_tables(job.rules):
            # A static size lets a kernel read them once.
            self.bound_type = TYPES[tables[-1].dtype]
            self.bound_table = f"memref<{tables[-1].shape[0]}x{self.bound_type}>"
            self.params[f"%table{len(tables) - 1}"] = self.bound_table
        self.arguments = self.inputs | self.params | self.outputs
        self.bounds_taken = 0

        loops = [f"d{dim}" for dim in range(len(arrays[0].shape))]
        self.space = f"({', '.join(loops)})"
        self.input_map = f"{self.space} -> {self.space}"
        self.batch_map = f"{self.space} -> ({', '.join(loops[d] for d in job.batch)})"

    def emit(self, text: str) -> str:
        name = f"%{len(self.region)}"
        self.region.append(f"{name} = {text}")
        return name

    def emit_binning(self, text: str) -> tuple[str, str]:
        number = len(self.region)
        self.region.append(f"%bin{number}, %keep{number} = {text}")
        return f"%bin{number}", f"%keep{number}"

    def read(self, position: int, dtype: str) -> str:
        """An array's element, as another dtype."""
        source, value = self.dtypes[position], f"%x{position}"
        if _get_scalar_type(source) == _get_scalar_type(dtype):
            return value
        return self.emit(_write_cast(value, source, dtype))

    def take_bound(self) -> str:
        number = self.bounds_taken
        self.bounds_taken += 1
        if not self.bound_table:
            self.scalars[f"%bound{number}"] = self.bound_type
            return f"%bound{number}"
        at = self.emit(f"arith.constant {number} : index")
        table = f"%t{len(self.params) - 1}"
        return self.emit(f"memref.load {table}[{at}] : {self.bound_table}")

    def read_within_bounds(self, position: int) -> str:
        """A 64-bit integer as an f64, which is infinite outside the next bounds."""
        real = self.read(position, "float64")
        sign = "u" if _is_unsigned(self.dtypes[position]) else "s"
        shift = self.emit("arith.constant 32 : i64")
        for beyond, infinity in (("lt", "0xFFF"), ("gt", "0x7FF")):
            high = self.emit(f"arith.fptosi {self.take_bound()} : f64 to i64")
            low = self.emit(f"arith.fptosi {self.take_bound()} : f64 to i64")
            high = self.emit(f"arith.shli {high}, {shift} : i64")
            bound = self.emit(f"arith.ori {high}, {low} : i64")
            is_out = self.emit(
                f"arith.cmpi {sign}{beyond}, %x{position}, {bound} : i64"
            )
            outlier = self.emit(f"arith.constant {infinity:0<18} : f64")
            real = self.emit(f"arith.select {is_out}, {outlier}, {real} : f64")
        return real

    def bin(self, dim: int) -> tuple[str, str]:
        """A sample's bin in one dimension, and whether to keep it."""
        rule, flow, dtype = self.job.rules[dim], self.job.flow, self.dtypes[dim]
        scalar, is_unsigned = _get_scalar_type(dtype), _is_unsigned(dtype)
        if rule == "ids" and not flow:
            cast = "index_castui" if is_unsigned else "index_cast"
            index = self.emit(f"arith.{cast} %x{dim} : {scalar} to index")
            return index, self.emit(f"arith.cmpi ult, {index}, %size{dim} : index")

        bins = f"%bins{dim}"
        self.set_up += [
            f"%flow{dim} = arith.constant {FLOW_BINS * flow} : index",
            f"{bins} = arith.subi %size{dim}, %flow{dim} : index",
        ]
        sample = f"{'unsigned ' * is_unsigned}%x{dim}"
        outliers = f"outliers {'flow' if flow else 'drop'}"
        if rule == "rounded":
            sample, scalar = self.read(dim, "float64"), "f64"
        if rule in TABLE_RULES:
            table = _count_tables(self.job.rules[:dim])
            return self.emit_binning(
                f"histo.range_bin {sample} edges(%t{table}) bins({bins}) {outliers}"
                f" : {scalar}, {self.params[f'%table{table}']}"
            )
        if rule == "ids":
            lo = self.emit("arith.constant 0 : i64")
            hi = self.emit(f"arith.index_cast {bins} : index to i64")
            clauses, bound = "rule exact upper open", "i64"
        else:
            lo, hi, bound = self.take_bound(), self.take_bound(), self.bound_type
            if rule == "within64":
                sample, scalar, rule = self.read_within_bounds(dim), "f64", "edges64"
            clauses = f"rule {rule[:-2]} precision f{rule[-2:]}"
            clauses += " fit" * rule.startswith("histc")
        return self.emit_binning(
            f"histo.even_bin {sample} range({lo}, {hi}) bins({bins}) {clauses}"
            f" {outliers} : {scalar}, {bound}"
        )

    def flat_bin(self) -> tuple[str, str]:
        """The same over all dimensions, in row-major order."""
        if self.job.rules == ("nonzero",):
            scalar = _get_scalar_type(self.dtypes[0])
            is_real = is_float(self.dtypes[0])
            zero = self.emit(f"arith.constant {'0.0' if is_real else 0} : {scalar}")
            compare = "cmpf une" if is_real else "cmpi ne"
            return "", self.emit(f"arith.{compare}, %x0, {zero} : {scalar}")
        index, keep = self.bin(0)
        for dim in range(1, len(self.job.rules)):
            inner, keep_inner = self.bin(dim)
            index = self.emit(f"arith.muli {index}, %size{dim} : index")
            index = self.emit(f"arith.addi {index}, {inner} : index")
            keep = self.emit(f"arith.andi {keep}, {keep_inner} : i1")
        return index, keep

    def one(self) -> str:
        one = "1.0" if is_float(self.job.dtype) else "1"
        return self.emit(f"arith.constant {one} : {self.total}")

    def count(self) -> str:
        index, keep = self.flat_bin()
        if not self.job.is_weighted(self.dtypes):
            return self.finish(index, keep, self.one())
        return self.finish(index, keep, self.read(len(self.job.rules), self.job.dtype))

    def convert(self) -> str:
        value = self.read(0, "float64")
        if len(self.dtypes) == 2:
            value = self.emit(f"arith.subf {value}, {self.read(1, 'float64')} : f64")
        value = self.emit(_write_cast(value, "float64", self.job.dtype))
        return self.finish("", self.emit("arith.constant true"), value)

    def locate(self) -> str:
        index, keep = self.flat_bin()
        number = self.emit(f"arith.index_cast {index} : index to {self.total}")
        number = self.emit(f"arith.addi {number}, {self.one()} : {self.total}")
        return self.finish("", keep, number)

    def extremes(self) -> str:
        pair = self.outputs.pop("%out")
        for at, name in enumerate(["%least", "%greatest"]):
            view = f"memref<{TYPES[self.job.dtype]}, strided<[], offset: {at}>>"
            self.set_up.append(
                f"{name} = memref.subview %out[{at}] [1] [1] : {pair} to {view}"
            )
            self.outputs[name] = view
        keep = self.emit("arith.constant true")
        return self.finish("", keep, self.read(0, self.job.dtype), "min, max")

    def finish(self, index: str, keep: str, value: str, combiners: str = "add") -> str:
        if self.job.masked:
            mask, false = f"%x{len(self.dtypes) - 1}", self.emit("arith.constant false")
            keep = self.emit(f"arith.select {mask}, {false}, {keep} : i1")
        each = len(self.outputs)
        updates = f"{', '.join([value] * each)} : {', '.join([self.total] * each)}"
        self.region.append(f"histo.yield bin[{index}] if {keep} with({updates})")
        block = [f"%x{i}: {_get_scalar_type(d)}" for i, d in enumerate(self.dtypes)]
        block += [f"%t{i}: {type}" for i, type in enumerate(self.params.values())]
        arguments = [f"{a}: {t}" for a, t in (self.arguments | self.scalars).items()]
        maps = [f"affine_map<{self.input_map}>"] * len(self.inputs)
        lines = [
            *self.set_up,
            f"histo.generic overwrite{' deterministic' * self.job.deterministic}",
            f"    maps [{', '.join(maps)}]",
            f"    groups [#histo.group<{self.batch_map}, {combiners}>]",
            f"    ins({_list(self.inputs)})",
            *[f"    params({_list(self.params)})"] * bool(self.params),
            f"    outs({_list(self.outputs)}) {{",
            f"^bb0({', '.join(block)}):",
            *(f"  {line}" for line in self.region),
            "}",
            "return",
        ]
        body = "".join(f"  {line}\n" for line in lines)
        return f"func.func @{self.job.operation}({', '.join(arguments)}) {{\n{body}}}\n"


# The arithmetic of numpy.linspace, which a framework's compiler would contract.
_EDGES = """\
func.func @edges(%least: memref<1x{end}>, %greatest: memref<1x{end}>,
                 %out: memref<?x{edge}>, %size: index) {{
  histo.generic overwrite
      maps [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (j)>]
      groups [#histo.group<(i, j) -> (i), add>]
      ins(%least, %greatest : memref<1x{end}>, memref<1x{end}>)
      outs(%out : memref<?x{edge}>) {{
  ^bb0(%first: {scalar}, %second: {scalar}):
    %a = {read_first}
    %b = {read_second}
    %true = arith.constant true
    %one = arith.constant 1 : index
    %zero = arith.constant 0.0 : {real}
    %half = arith.constant 0.5 : {real}
    %same = arith.cmpf oeq, %a, %b : {real}
    %margin = arith.select %same, %half, %zero : {real}
    %lo = arith.subf %a, %margin : {real}
    %hi = arith.addf %b, %margin : {real}
    %bins = arith.subi %size, %one : index
    %i = histo.entry group 0
    %bins64 = arith.index_cast %bins : index to i64
    %i64 = arith.index_cast %i : index to i64
    %n = arith.sitofp %bins64 : i64 to {real}
    %steps = arith.sitofp %i64 : i64 to {real}
    %width = arith.subf %hi, %lo : {real}
    %step = arith.divf %width, %n : {real}
    %offset = arith.mulf %steps, %step : {real}
    %inner = arith.addf %offset, %lo : {real}
    %last = arith.cmpi eq, %i, %bins : index
    %exact = arith.select %last, %hi, %inner : {real}
    %edge = {round}
    histo.yield bin[] if %true with(%edge : {edge})
  }}
  return
}}
"""


def write_source(
    job: Job, arrays: Sequence[Layout], tables: Sequence[Layout], out: Layout
) -> str:
    if job.operation == "edges":
        end = arrays[0].dtype
        real = "float32" if end == job.dtype == "float32" else "float64"
        return _EDGES.format(
            end=TYPES[end],
            scalar=_get_scalar_type(end),
            real=TYPES[real],
            edge=TYPES[job.dtype],
            read_first=_write_cast("%first", end, real),
            read_second=_write_cast("%second", end, real),
            round=_write_cast("%exact", real, job.dtype),
        )
    writer = _Writer(job, arrays, tables, out)
    operations = {
        "count": writer.count,
        "convert": writer.convert,
        "locate": writer.locate,
        "extremes": writer.extremes,
    }
    return operations[job.operation]()
