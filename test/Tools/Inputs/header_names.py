"""Compiles a function under many names: header_names.py OUTPUT COMPILER..."""

import re
import subprocess
import sys

output, *compilers = sys.argv[1:]
names = """count_1,call,arg0,sizes,body,my.count,1st,größe,f(); */ int g,class,\
restrict,main,int64_t,INT32_MAX,__count,histoLaunch,HistoCall,memset"""
for name in names.split(","):
    source = f"""
    func.func @"{name}"(%x: memref<?xi8>, %out: memref<4xi32>) {{
      histo.bincount ins(%x : memref<?xi8>) outs(%out : memref<4xi32>)
      return
    }}"""
    errors = {
        subprocess.run(
            ["histo-compile", "-", "--chip=cpu", f"--emit={kind}", "-o", output],
            input=source.encode(),
            capture_output=True,
        ).stderr.decode()
        for kind in ["object", "header"]
    }
    (error,) = errors
    if error:
        print(f"{name}:", re.search('" (is .*) in C or C', error)[1])
        continue
    for compiler in compilers:
        flags = ["-fsyntax-only", "-include", output, "/dev/null"]
        subprocess.check_call(compiler.split() + flags)
    print(f"{name}: valid")
