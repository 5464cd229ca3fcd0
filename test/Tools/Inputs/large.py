"""usage: large.py KIND SIZE; prints IR that is large in one way."""

import sys

kind, size = sys.argv[1], int(sys.argv[2])


def repeat(text):
    return "".join(
        text.replace("THIS", str(i)).replace("NEXT", str(i + 1)) for i in range(size)
    )


def count(ids, before, out="%out", bins=3):
    return f"""!out = tensor<{bins}xi32>
    func.func @f(%bytes: tensor<?xui8>, %out: !out) -> !out {{
      %x0 = tensor.bitcast %bytes : tensor<?xui8> to tensor<?xi8>
      {before}
      %counts = histo.bincount ins({ids} : tensor<?xi8>) outs({out} : !out) -> !out
      return %counts : !out
    }}"""


CALLS = """func.func private @fNEXT() {
  call @fTHIS() : () -> ()
  call @fTHIS() : () -> ()
  return
}
"""
SOURCES = {
    "brackets": lambda: "#a = " + "[" * size,
    "aliases": lambda: "#a0 = 1\n" + repeat("#aNEXT = [#aTHIS]\n"),
    "sets": lambda: repeat("#aTHIS = affine_set<(i) : (i <= THIS)>\n"),
    "set-lists": lambda: "#a = " + "[affine_set<(i) : (i >= 0)>, " * size,
    "parts": lambda: repeat("#a = THIS\n// -----\n"),
    "functions": lambda: repeat("func.func @fTHIS() { return }\n"),
    "doubling": lambda: "!a0 = i1\n" + repeat("!aNEXT = tuple<!aTHIS, !aTHIS>\n"),
    "signs": lambda: "#a = affine_map<(i) -> (" + "- " * size + "i)>",
    "calls": lambda: "func.func private @f0() { return }\n" + repeat(CALLS),
    "constant": lambda: count(
        "%x0", f"%ones = arith.constant dense<1> : tensor<{size}xi32>", "%ones", size
    ),
    "producers": lambda: count(
        f"%x{size}", repeat("%xNEXT = arith.addi %xTHIS, %x0 : tensor<?xi8>\n")
    ),
}
print(SOURCES[kind]())
