"""A stand-in for a GPU that interprets the kernels' real PTX.

numba's simulator runs their Python source, and so sees no mistake in types, in `assembly.py`
or in addresses. This runs what a GPU would be given, on all threads at once with NumPy. Fresh
memory is full of NaN, and an access outside an array or off its alignment is an error.
"""

import math
import operator
import re
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

TYPES = {"pred": np.bool_, "f32": np.float32, "f64": np.float64} | {
    f"{letter}{bits}": np.dtype(f"{'i' if letter == 's' else 'u'}{bits // 8}").type
    for letter in "sub"
    for bits in (8, 16, 32, 64)
}
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
COMPARISONS["geu"] = lambda a, b: ~(a < b)
ARITHMETIC = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "neg": np.negative, "abs": np.abs},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "not": np.invert},
    **{"min": np.minimum, "max": np.maximum, "sqrt": np.sqrt, "rcp": np.reciprocal},
    **{"rem": np.fmod, "mov": np.copy, "cvta": np.copy},
    "div": lambda a, b: a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b,
    "fma": lambda a, b, c: (a.astype(np.longdouble) * b + c).astype(a.dtype),
    "mad": lambda a, b, c: a * b + c,
}
UNSIGNED = {kind: np.dtype(f"u{np.dtype(kind).itemsize}") for kind in TYPES.values()}
TINY, GAP = np.finfo(np.float32).tiny, 256


def instructions(ptx):
    """Each line of the kernel's body as a label, or as its guard, opcode and operands."""
    body = re.sub(r"//.*", "", ptx[ptx.index("\n{") :])
    for line in map(str.strip, body.splitlines()):
        if line.endswith(":"):
            yield line[:-1]
        elif match := re.fullmatch(r"(?:@(\S+)\s+)?([a-z]\S*?)(?:\s+(.*))?;", line):
            yield match[1], match[2].split("."), re.findall(r"[^\s,{}\[\]]+", match[3] or "")


def flushed(x):
    return x * (abs(x) >= TINY)


class Array:
    def __init__(self, gpu, shape, dtype):
        self.shape, self.dtype = np.empty(shape, bool).shape, np.dtype(dtype)
        size = math.prod(self.shape) * self.dtype.itemsize
        self.address = int(gpu.reserve(size)[0])
        self.content = gpu.bytes[self.address :][:size].view(dtype).reshape(shape)

    def copy_to_host(self):
        return self.content.copy()


def flatten(value):
    """Arguments as numba passes them: tuples by their members, and arrays by their headers."""
    if isinstance(value, Array):
        head = [0, 0, value.content.size, value.dtype.itemsize, value.address]
        return [*head, *value.shape, *value.content.strides]
    return sum(map(flatten, value), []) if isinstance(value, tuple) else [value]


class Gpu:
    """As much of the module `numba.cuda` as the host's code uses."""

    def __init__(self, size=2**26):
        self.bytes, self.valid = np.empty(size, np.uint8), np.zeros(size, bool)
        self.used, self.gpus = GAP, [nullcontext()]

    def reserve(self, size, count=1):
        """The addresses of new arrays, with gaps between them."""
        start, stride = self.used, (size // GAP + 2) * GAP
        self.used += count * stride
        self.bytes[start : self.used] = 0xFF
        self.valid[start : self.used] = np.tile(np.arange(stride) < size, count)
        return start + stride * np.arange(count, dtype=np.uint64)

    def device_array(self, shape, dtype):
        return Array(self, shape, dtype)

    def to_device(self, host):
        array = Array(self, host.shape, host.dtype)
        array.content[...] = host
        return array

    def synchronize(self):
        pass

    def current_context(self):
        return SimpleNamespace(get_memory_info=lambda: SimpleNamespace(free=len(self.bytes)))


class Kernel:
    def __init__(self, ptx, gpu):
        self.ptx, self.gpu, self.code, self.labels = ptx, gpu, [], {}
        for line in instructions(ptx):
            if isinstance(line, str):
                self.labels[line] = len(self.code)
            else:
                self.code.append(line)

    def __getitem__(self, shape):
        return lambda *arguments: self.launch(*shape, flatten(arguments))

    def launch(self, grid, threads, arguments):
        grid, before = (*grid, 1, 1)[:3], self.gpu.used
        *places, tid = np.indices((*grid, threads), np.uint64).reshape(4, -1)
        self.count, self.cells = len(tid), {"%tid.x": tid}
        for axis, size, place in zip("xyz", grid, places, strict=True):
            self.cells |= {f"%ctaid.{axis}": place, f"%nctaid.{axis}": np.full_like(tid, size)}
        for space, name, size in re.findall(r"\.(shared|local) .*\s(\w+)\[(\d+)\];", self.ptx):
            sharers = threads if space == "shared" else 1
            self.cells[name] = self.gpu.reserve(int(size), len(tid) // sharers).repeat(sharers)
        parameters = re.findall(r"^\s*\.param \.(\w+) (\w+)", self.ptx, re.MULTILINE)
        for (kind, name), value in zip(parameters, arguments, strict=True):
            self.write(name, slice(None), np.array([value], TYPES[kind]))
        waiting = {0: [np.arange(len(tid))]}
        with np.errstate(all="ignore"):
            while waiting:
                at = min(waiting)  # so threads that parted meet again
                for target, group in self.run(at, np.concatenate(waiting.pop(at))):
                    if len(group):
                        waiting.setdefault(target, []).append(group)
        self.gpu.valid[before : self.gpu.used], self.gpu.used = False, before

    def run(self, at, group):
        """Take some threads to their next branch. Returns where which of them go on."""
        while True:
            (guard, words, operands), at = self.code[at], at + 1
            if words[0] == "ret":
                return []
            if words[0] == "bra":
                taken = np.ones(len(group), bool)
                if guard:
                    taken = self.read(guard.lstrip("!"), group, np.bool_) ^ (guard[0] == "!")
                return [(self.labels[operands[0]], group[taken]), (at, group[~taken])]
            assert not guard
            if words[0] in ("ld", "st") and words[1] != "param":
                self.access(words, operands, group)
            else:
                self.write(operands[0], group, self.compute(words, operands[1:], group))

    def read(self, name, group, kind):
        if name[0] in "-0123456789":
            bits = int(name[2:], 16) if name[:2] in ("0f", "0d") else int(name) % 2**64
            return np.full(len(group), bits, np.uint64).astype(UNSIGNED[kind]).view(kind)
        return self.cells[name][group].astype(UNSIGNED[kind]).view(kind)

    def write(self, name, group, value):
        if name not in self.cells:
            self.cells[name] = np.full(self.count, 2**64 - 1, np.uint64)
        # A signed load fills a wider register with its sign.
        self.cells[name][group] = (
            value.view(UNSIGNED[value.dtype.type]) if value.dtype.kind == "f" else value
        )

    def access(self, words, operands, group):
        kind, loads = TYPES[words[-1]], words[0] == "ld"
        address, names = (operands[-1], operands[:-1]) if loads else (operands[0], operands[1:])
        base, _, offset = address.partition("+")
        start, size = self.read(base, group, np.int64) + int(offset or 0), np.dtype(kind).itemsize
        assert not (start % (size * len(names))).any(), "misaligned access"
        assert self.gpu.valid[[start, start + size * len(names) - 1]].all(), "out of bounds"
        memory = self.gpu.bytes.view(kind)
        for place, name in enumerate(names):
            if loads:
                self.write(name, group, memory[start // size + place])
            else:
                memory[start // size + place] = self.read(name, group, kind)

    def compute(self, words, operands, group):
        name, kind = words[0], TYPES[words[-1]]
        values = [self.read(operand, group, kind) for operand in operands]
        if "ftz" in words:
            values = list(map(flushed, values))
        if "wide" in words:
            values[:2] = (value.astype(f"{value.dtype.kind}8") for value in values[:2])
        if name == "ld":
            return values[0]
        if name == "cvt":
            return values[0].astype(TYPES[words[-2]])
        if name == "setp":
            return COMPARISONS[words[1]](*values)
        if name == "selp":
            return np.where(self.read(operands[2], group, np.bool_), *values[:2])
        if name in ("shl", "shr"):
            shift = self.read(operands[1], group, np.uint32).astype(kind)
            return values[0] << shift if name == "shl" else values[0] >> shift
        assert "hi" not in words
        result = ARITHMETIC[name](*values)
        return flushed(result) if "ftz" in words else result
