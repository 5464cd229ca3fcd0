"""Runs histo-run on files as NumPy writes them, and compares with NumPy."""

import subprocess
from pathlib import Path

import numpy as np
from numpy.lib.format import write_array
from numpy.testing import assert_array_equal

random = np.random.default_rng(0)


def run(source, array, *scalars, version=None):
    Path("f.mlir").write_text(source)
    with open("in.npy", "wb") as file:
        write_array(file, array, version=version)
    inputs = [f"--input={word}" for word in ("in.npy", *scalars)]
    subprocess.run(["histo-run", "f.mlir", *inputs, "--output=out.npy"], check=True)
    return np.load("out.npy")


def check_edges(dtype, name):
    source = f"""
      func.func @f(%x: memref<?x{name}>, %lo: f64, %hi: f64, %n: memref<97xi64>) {{
        histo.even ins(%x : memref<?x{name}>) range(%lo, %hi : f64)
            outs(%n : memref<97xi64>)
        return
      }}"""
    lo, hi = -3.25, 170.5
    edges = np.linspace(lo, hi, 98)
    near = np.concatenate([edges, random.uniform(lo - 9, hi + 9, 999)]).astype(dtype)
    if near.dtype.kind == "f":
        edges = edges.astype(dtype)
        near = np.concatenate([near, np.nextafter(near, -999), np.nextafter(near, 999)])
    expected, _ = np.histogram(near, edges)
    assert_array_equal(run(source, near, lo, hi), expected)


def check_layouts():
    source = """
      func.func @f(%x: memref<3x?xi16>, %n: memref<3x300xi32>) {
        %true = arith.constant true
        %one = arith.constant 1 : i32
        histo.generic maps [affine_map<(i, j) -> (i, j)>]
            groups [#histo.group<(i, j) -> (i), add>]
            ins(%x : memref<3x?xi16>) outs(%n : memref<3x300xi32>) {
        ^bb0(%id: i16):
          %bin = arith.index_cast %id : i16 to index
          histo.yield bin[%bin] if %true with(%one : i32)
        }
        return
      }"""
    ids = random.integers(0, 300, (3, 50), dtype=np.int16)
    expected = [np.bincount(row, minlength=300) for row in ids]
    for version in (1, 0), (2, 0), (3, 0):
        assert_array_equal(run(source, ids, version=version), expected)
    for array in np.asfortranarray(ids), ids.astype(">i2"):
        assert_array_equal(run(source, array), expected)
    assert_array_equal(run(source, ids[:, :0]), np.zeros((3, 300)))


def check_bool():
    source = """
      func.func @f(%x: memref<i1>, %n: memref<2xi32>) {
        histo.bincount ins(%x : memref<i1>) outs(%n : memref<2xi32>)
        return
      }"""
    for byte in (1, 2, 255):
        assert_array_equal(run(source, np.array(byte, np.uint8).view(bool)), [0, 1])


check_edges(np.float32, "f32")
check_edges(np.float64, "f64")
check_edges(np.int32, "i32")
check_layouts()
check_bool()
