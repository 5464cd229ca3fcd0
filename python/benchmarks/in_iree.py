"""Times `jnp.bincount` of 2^24 ids inside IREE, beside histo's own call.

`compile DIR` needs histo-compile and iree-compile; `time DIR` needs a GPU.
"""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np

SAMPLES, BINS = 2**24, 64


def compile(folder: Path) -> None:
    import jax

    ids = jax.ShapeDtypeStruct((SAMPLES,), np.int32)
    for name, function in (
        ("bincount", lambda ids: jax.numpy.bincount(ids, length=BINS)),
        ("idle", lambda ids: ids[:BINS] + 1),
    ):
        module = jax.jit(function).lower(ids).compiler_ir().operation
        model = subprocess.check_output(
            ["histo-compile", "-", "--raise", "--emit=iree"],
            input=module.get_asm(print_generic_op_form=True).encode(),
        )
        target = ["--iree-hal-target-device=cuda", "--iree-cuda-target=sm_80"]
        command = ["iree-compile", "-", *target, "-o", f"{folder}/{name}.vmfb"]
        subprocess.run(command, input=model, check=True)


def time(folder: Path) -> None:
    import iree.runtime as runtime
    import torch
    from timing import Call, make_ids, measure, print_head, print_row

    import histo

    def report(name: str, call: Call) -> None:
        wall = measure(call)
        with torch.profiler.profile() as profile:
            for _ in range(20):
                call()
        kernels = sum(e.self_device_time_total for e in profile.key_averages()) / 20
        print_row(name, f"{1e6 * wall:.0f}", f"{kernels:.1f}")

    ids = make_ids("uniform", BINS, SAMPLES)
    tensor = torch.from_numpy(ids).cuda()
    print_head("Call", "By the clock, µs", "In kernels")
    report(
        "`histo.bincount`",
        lambda: (histo.bincount(tensor, length=BINS), torch.cuda.synchronize()),
    )
    config = runtime.Config("cuda")
    # Memory that the host can map would be managed, and slow.
    usage = runtime.BufferUsage.DEFAULT
    array = runtime.asdevicearray(config.device, ids, allowed_usage=usage)
    for name, expected in (("bincount", np.bincount(ids)), ("idle", ids[:BINS] + 1)):
        binary = (folder / f"{name}.vmfb").read_bytes()
        module = runtime.VmModule.copy_buffer(config.vm_instance, binary)
        main = runtime.load_vm_module(module, config).main
        np.testing.assert_array_equal(main(array).to_host(), expected)
        report(f"IREE, {name}", functools.partial(main, array))


if __name__ == "__main__":
    {"compile": compile, "time": time}[sys.argv[1]](Path(sys.argv[2]))
