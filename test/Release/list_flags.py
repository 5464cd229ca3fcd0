"""Prints a line for each flag, pass, option and value that a program's help has."""

import re
import subprocess
import sys

for program in sys.argv[1:]:
    for line in subprocess.check_output([program, "--help"], text=True).splitlines():
        if match := re.match(r" {2,6}(--?\w[\w-]*)", line):
            flag = match[1]
            print(program, flag)
        elif match := re.match(r" +((--|=)\w[\w-]*)", line):
            print(program, flag, match[1])
