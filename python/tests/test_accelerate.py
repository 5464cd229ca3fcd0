import subprocess
import sys
import threading

import pytest

import histo

torch = pytest.importorskip("torch")
F = torch.nn.functional


def run_both(device, function, *args):
    """Checks the result under the switch, and returns what histo says of it."""
    expected = function(*args)
    with histo.accelerate(device=device, always=True):
        torch.testing.assert_close(
            function(*args), expected, equal_nan=True, check_stride=True
        )
        return histo.explain(function, *args)


@pytest.fixture
def data(device):
    torch.manual_seed(0)
    return torch.randint(7, (50,), device=device), torch.randn(50, 3, device=device)


CASES = {
    "histc": lambda ids, x: torch.histc(x, 5, -1, 1),
    "histc.out": lambda ids, x: torch.histc(x, 5, out=x.new_ones(5)),
    "bincount": lambda ids, x: ids.bincount(x[:, 0], 9),
    "scatter_add": lambda ids, x: (
        x[:7].clone().scatter_add(0, ids[:, None].expand(-1, 3), x)
    ),
    "scatter_add_": lambda ids, x: ids.new_ones(7).scatter_add_(
        0, ids, torch.ones_like(ids)
    ),
    "index_add": lambda ids, x: x[:7].clone().index_add(0, ids.int(), x),
    "index_add_": lambda ids, x: x.new_ones(7, 3).index_add_(0, ids, x),
    "index_put": lambda ids, x: ids.new_ones(7).index_put((ids - 3,), ids, True),
    "scatter_reduce.two": lambda ids, x: x[:9].scatter_reduce(
        0, ids[:, None].expand(-1, 3), x, "mean"
    ),
    "scatter_reduce_.two": lambda ids, x: ids.new_ones(9).scatter_reduce_(
        0, ids, -ids, "amax", include_self=False
    ),
    "index_reduce": lambda ids, x: ids[:9].index_reduce(0, ids, ids - 4, "mean"),
    "index_reduce_": lambda ids, x: (
        x.new_ones(9, 3).half().index_reduce_(0, ids, x.half(), "amin")
    ),
    "_unique2": lambda ids, x: (ids.view(5, 10) * 3 - 10**12).unique(True, True, True),
    "kthvalue": lambda ids, x: tuple(x.kthvalue(7, 0)),
    "median": lambda ids, x: x.median(),
    "median.dim": lambda ids, x: tuple(x.median(0)),
    "nanmedian": lambda ids, x: x.log().nanmedian(),
    "quantile": lambda ids, x: x.quantile(x.new_tensor([0.1, 1]), 0, keepdim=True),
    "quantile.scalar": lambda ids, x: x.quantile(0.3),
}


@pytest.mark.parametrize("name", CASES)
def test_each_op_is_taken(device, data, name):
    assert f"Took {name}:" in run_both(device, CASES[name], *data)


def test_small_ops_are_left_and_it_says_why(device, data):
    with histo.accelerate(device=device):
        assert "Left histc to PyTorch: 150 elements are too few" in histo.explain(
            CASES["histc"], *data
        )
        assert "Took histc" in histo.explain(
            torch.histc, torch.rand(2**23, device=device), 4, 0, 1
        )


def test_gradients(device, data):
    ids, x = data

    def derive(x):
        x = x.clone().requires_grad_()
        sums = x.new_zeros(7, 3).index_add_(0, ids, x)
        loss = (
            sums.square().sum()
            + x.median()
            + x.median(0).values.sum()
            + x.quantile(0.3)
        )
        return torch.autograd.grad(loss, x)

    told = run_both(device, derive, x)
    assert "Took index_add_" in told and "Took median" in told
    assert "Took quantile" in told


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    "name, layer",
    [
        ("embedding_dense_backward", lambda ids, w: F.embedding(ids.view(5, -1), w, 2)),
        (
            "_embedding_bag_backward",
            lambda ids, w: F.embedding_bag(ids.view(5, -1), w, padding_idx=2),
        ),
        (
            "_embedding_bag_backward",
            lambda ids, w: F.embedding_bag(
                ids,
                w,
                ids.new_tensor([0, 9, 9]),
                mode="sum",
                per_sample_weights=ids.to(w.dtype),
                padding_idx=2,
            ),
        ),
        ("index_add_", lambda ids, w: w.index_select(0, ids)),
        ("_index_put_impl_", lambda ids, w: w[ids.view(5, -1) - 7]),
        ("_index_put_impl_", lambda ids, w: w[:, 0][ids]),
    ],
)
def test_the_backward_of_a_lookup(device, data, dtype, name, layer):
    def derive(ids, table):
        result = layer(ids, table)
        return torch.autograd.grad(result, table, result.detach().sin())

    table = data[1][:7].to(dtype).requires_grad_()
    assert f"Took {name}:" in run_both(device, derive, data[0], table)


def test_a_second_derivative_of_a_lookup(device, data):
    def derive(ids, table):
        (first,) = torch.autograd.grad(table[ids].sin().sum(), table, create_graph=True)
        return torch.autograd.grad(first.square().sum(), table)

    run_both(device, derive, data[0], data[1][:7].requires_grad_())


def test_assignment_by_index_is_not_intercepted(device, data):
    ids, x = data
    with histo.accelerate(device=device, always=True):
        assert "index_put" not in histo.explain(x.__setitem__, ids, 1.0)


def reaches_python(function, *args):
    files = set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        function(*args)
    finally:
        sys.setprofile(None)
    return any("switches" in name for name in files)


@pytest.mark.parametrize("name", CASES)
def test_an_op_that_is_left_reaches_python_only_once(device, data, name):
    expected = CASES[name](*data)
    with histo.accelerate(device=device):
        torch.testing.assert_close(CASES[name](*data), expected, equal_nan=True)
        assert not reaches_python(CASES[name], *data)
        assert f"Left {name} " in histo.explain(CASES[name], *data)


def test_a_gate_tells_forms_apart(device, data):
    ids, x = data
    target = x.new_ones(7, 3)

    def find_maxima():
        return target.scatter_reduce(0, ids[:, None].expand_as(x), x, "amax")

    def in_deterministic_mode():
        torch.use_deterministic_algorithms(True)
        try:
            find_maxima()
        finally:
            torch.use_deterministic_algorithms(False)

    left_and_taken = [
        (lambda how: target.index_reduce(0, ids, x, how), "prod", "amin"),
        (lambda alpha: target.index_add(0, ids, x, alpha=alpha), 2, 1),
        (lambda index: target.index_put((index,), x[0, 0], True), ids[:7] > 3, ids[:7]),
        (torch.unique, ids.double(), ids),
        (lambda run: run(), in_deterministic_mode, find_maxima),
    ]
    with histo.accelerate(device=device, always=True):
        for function, left, taken in left_and_taken:
            assert reaches_python(function, left)
            assert not reaches_python(function, left)
            assert reaches_python(function, taken)
            assert reaches_python(function, taken)


def test_each_form_has_its_own_plan(device, data):
    ids, x = data
    square, some = x[:3].clone(), ids[:3] % 3
    calls = [
        lambda dim=dim, how=how, dtype=dtype, view=view: view(
            square.to(dtype)
        ).index_reduce(dim, some, x[3:6].to(dtype), how)
        for dim in (0, 1)
        for how in ("amin", "amax", "mean")
        for dtype in (torch.float32, torch.float64)
        for view in (torch.clone, torch.t)
    ]
    expected = [call() for call in calls]
    with histo.accelerate(device=device, always=True):
        torch.testing.assert_close([call() for call in 2 * calls], 2 * expected)


IN_PLACE = {
    "elements": lambda t, ids, x: t[0].scatter_add_(0, ids, x[:, 1]),
    "a batch": lambda t, ids, x: t.scatter_add_(
        1, ids[:49].view(7, 7), x[0, 0].expand(7, 7)
    ),
    "rows": lambda t, ids, x: (
        t.view(-1)[7:28].view(7, 3, 1).index_add_(0, ids, x[..., None])
    ),
    "maxima": lambda t, ids, x: t[1].index_reduce_(0, ids, x[:, 0], "amax"),
}


def draw_operands(device):
    x = torch.randn(57, 7, device=device)
    return x[:7].clone(), torch.randint(7, (50,), device=device), x[7:, :3].clone()


@pytest.mark.parametrize("name", IN_PLACE)
def test_a_scatter_in_place_reaches_python_only_once(device, name):
    function, calls = IN_PLACE[name], [draw_operands(device) for _ in range(4)]
    expected = [target.clone() for target, *_ in calls]
    for target, (_, *others) in zip(expected, calls):
        function(target, *others)
    with histo.accelerate(device=device, always=True):
        reached = [reaches_python(function, *operands) for operands in calls]
        assert "Took " in histo.explain(function, *draw_operands(device))
    assert reached == [True, False, False, False]
    torch.testing.assert_close([target for target, *_ in calls], expected)


def test_a_replay_tells_its_arguments_apart_and_releases_them(device):
    ids, values = torch.arange(7, device=device), torch.full((7,), 5, device=device)
    target = torch.zeros_like(ids)
    with histo.accelerate(device=device, always=True):
        target.scatter_reduce_(0, ids, ids, "sum")
        assert target.scatter_reduce_(0, ids, values, "sum") is target
    assert target.tolist() == [*range(5, 12)]
    assert [own._use_count() for own in (target, ids, values)] == [1, 1, 1]
    assert target._version == 2


def test_a_copy_of_an_argument_is_not_replayed(device):
    def add(ids, x):
        return x.new_zeros(7, 3, 2).index_add_(0, ids, x.mT)

    ids = torch.randint(7, (50,), device=device)
    samples = torch.randn(3, 50, 2, 3, device=device)
    expected = [add(ids, x) for x in samples]
    with histo.accelerate(device=device, always=True):
        torch.testing.assert_close([add(ids, x) for x in samples], expected)


def test_a_replay_leaves_faults_to_pytorch():
    target, ids = torch.ones(3), torch.arange(3)
    with histo.accelerate(device="cpu", always=True):
        target.scatter_add_(0, ids, torch.ones(3))
        with pytest.raises(RuntimeError, match="refer to a single memory location"):
            target.scatter_add_(0, ids, target)
        with pytest.raises(RuntimeError, match="index 3 is out of bounds"):
            target.scatter_add_(0, 3 - ids, torch.ones(3))
    assert target.eq(2).all()


def test_a_replay_does_not_write_to_a_lazy_clone(device):
    target, ids = torch.ones(3, device=device), torch.arange(3, device=device)
    with histo.accelerate(device=device, always=True):
        clone = target.index_add_(0, ids, ids.float())._lazy_clone()
        target.index_add_(0, ids, ids.float())
    assert (clone.tolist(), target.tolist()) == ([1, 2, 3], [1, 3, 5])


def test_a_replay_goes_to_the_current_stream(cuda):
    target, ids = torch.zeros(64, 128, device="cuda"), torch.arange(2**12).cuda() % 64
    values, graph = torch.ones(len(ids), 128, device="cuda"), torch.cuda.CUDAGraph()
    with histo.accelerate(always=True):
        target.index_add_(0, ids, values)
        with torch.cuda.graph(graph):
            assert not reaches_python(target.index_add_, 0, ids, values)
    for _ in range(2):
        graph.replay()
    assert target.eq(3 * 64).all()


def test_a_gate_forgets_an_op_that_was_left_for_its_values(device, data):
    with histo.accelerate(device=device, always=True):
        for _ in range(2):
            assert reaches_python(torch.unique, data[0] * 2**40)


def test_a_gate_passes_a_complex_scalar(device, data):
    ids, x = data
    run_both(device, lambda z: z[:7].index_add(0, ids, z, alpha=1j), x.cfloat())


def test_a_gate_finds_its_arguments_on_torchscripts_stack(device, data):
    source = "def f(ids, x):\n  return x[:7] * x[:7].index_add(0, ids, x)\n"
    assert "Took index_add" in run_both(
        device, torch.jit.CompilationUnit(source).f, *data
    )
    source = """def f(ids, x):
        y = x[:7].clone()
        return x[:7] * y.index_add_(0, ids, x).index_add_(0, ids, x)
    """
    assert "Took index_add_" in run_both(
        device, torch.jit.CompilationUnit(source).f, *data
    )


def test_it_prints_nothing():
    script = "import histo; histo.accelerate(device='cpu'); histo.accelerate()"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int8, torch.int16, torch.int32])
@pytest.mark.parametrize("least", [0, 1, -100])
def test_unique(device, data, dtype, least):
    ids = (data[0] * 20 + least).to(dtype)
    assert "Took" in run_both(device, torch.unique, ids, True, True, True)


def test_unique_leaves_a_wide_range(device):
    ids = torch.tensor([2**63 - 1, -(2**63), 0], device=device)
    assert "no small range" in run_both(device, torch.unique, ids)


@pytest.mark.parametrize("interpolation", ["linear", "midpoint", "lower", "nearest"])
@pytest.mark.parametrize("dim, keepdim", [(None, True), (0, False), (-1, True)])
def test_a_quantile_has_pytorchs_gradient_among_ties(
    device, interpolation, dim, keepdim
):
    def derive(x, q):
        results = [
            x.quantile(own, dim, keepdim, interpolation=interpolation)
            for own in (q, 0.4)
        ]
        total = sum((own * (1 + own.detach().nan_to_num())).sum() for own in results)
        return *results, *torch.autograd.grad(total, (x, q), materialize_grads=True)

    torch.manual_seed(0)
    x = torch.randint(4, (70, 80), device=device).float()
    x[3, 5] = torch.nan if dim is not None else 0
    q = x.new_tensor([0, 0.25, 0.7, 1], requires_grad=True)
    x.requires_grad_()
    if device == "cpu":
        # There, PyTorch's sort puts ties in any order. It is as if they rose a little.
        x = x.detach().double().add(torch.arange(5600).view(70, 80) * 1e-13)
        expected = derive(x.requires_grad_(), q.double().detach().requires_grad_())
        x, q = (t.detach().double().requires_grad_() for t in (x.round(), q))
    else:
        expected = derive(x, q)
    with histo.accelerate(device=device, always=True):
        found = derive(x, q)
        assert "Left" not in histo.explain(derive, x, q)
    torch.testing.assert_close(found, expected, equal_nan=True, check_stride=True)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_quantile_in_half_precision(device, dtype):
    x = torch.randn(5000, 3, device=device).to(dtype).requires_grad_()
    # The second term breaks ties as a stable sort does.
    wide = x.detach().double() + 1e-13 * torch.arange(5000, device=device)[:, None]
    wide.requires_grad_()
    expected = wide.quantile(0.37, 0)
    with histo.accelerate(device=device):
        found = x.quantile(0.37, 0)
    torch.testing.assert_close(found, expected.to(dtype))
    found.sum().backward(), expected.sum().backward()
    torch.testing.assert_close(x.grad, wide.grad.to(dtype))


def test_a_quantile_of_any_size(device):
    x = torch.arange(2**24 + 3, device=device).flip(0).div(4, rounding_mode="floor")
    with histo.accelerate(device=device):
        assert x.float().quantile(0.5) == 2**21 and x.float().quantile(1.0) == 2**22


@pytest.mark.parametrize(
    "function",
    [
        lambda: torch.bincount(torch.tensor([-1])),
        lambda: torch.bincount(torch.tensor([1]), torch.ones(2)),
        lambda: torch.histc(torch.tensor([1, torch.inf])),
        lambda: torch.histc(torch.ones(2), 4, 1, 0),
        lambda: torch.zeros(2).index_add_(0, torch.tensor([2]), torch.ones(1)),
        lambda: torch.zeros(2).scatter_add_(0, torch.tensor([-1]), torch.ones(1)),
        lambda: torch.ones(2).quantile(torch.tensor(1.5)),
        lambda: torch.ones(2).median(3),
    ],
)
def test_errors_are_pytorchs(function):
    with pytest.raises(Exception) as theirs:  # noqa: B017 (any, so long as it is the same)
        function()
    with (
        histo.accelerate(device="cpu", always=True),
        pytest.raises(theirs.type) as ours,
    ):
        function()
    assert str(ours.value) == str(theirs.value)


def test_it_nests_reaches_other_threads_and_is_undone_in_any_order(data, device):
    def is_on():
        return "Took histc" in histo.explain(CASES["histc"], *data)

    first, second = (histo.accelerate(device=device, always=True) for _ in range(2))
    first.undo()
    seen = []
    thread = threading.Thread(target=lambda: seen.append(is_on()))
    thread.start()
    thread.join()
    second.undo()
    second.undo()
    assert seen == [True] and not is_on()


def test_a_wrong_device():
    with pytest.raises(ValueError, match="'cuda' or 'cpu'"):
        histo.accelerate(device="cuda:0")


def test_a_sum_is_rounded_only_at_the_end(device):
    ids = torch.arange(2**16, device=device) % 256
    rows = torch.full(ids.shape, 512.0, dtype=torch.float16, device=device)
    with histo.accelerate(device=device, always=True):
        scaled = rows.new_zeros(256).index_add(0, ids, rows, alpha=1 / 256)
        # These sums alone are too large for float16.
        shifted = rows.new_full((256,), -49152).index_add(0, ids, rows / 2)
        scattered = rows.new_full((256,), -49152).scatter_add(0, ids, rows / 2)
    assert scaled.unique().tolist() == [512]
    assert shifted.unique().tolist() == scattered.unique().tolist() == [16384]


@pytest.mark.parametrize(
    "function",
    [
        lambda ids, x: x.new_zeros(3, 7).t().index_add(0, ids, x),
        lambda ids, x: x.new_zeros(3, 7).t().index_put((ids,), x, accumulate=True),
        lambda ids, x: x.new_zeros(7, 3).t().scatter_add(1, ids.repeat(3, 1), x.t()),
        lambda ids, x: x.new_zeros(7, 3).scatter_add(0, ids[:, None].repeat(1, 3), x),
        lambda ids, x: x.view(5, 10, 3).permute(2, 1, 0).median(1).values,
    ],
)
def test_results_have_pytorchs_strides(device, data, function):
    with histo.accelerate(device=device, always=True):
        result = function(*data)
    torch.testing.assert_close(result, function(*data), check_stride=True)


@pytest.mark.parametrize("width", [(), (4,), (64,)])
@pytest.mark.parametrize(
    "look_up",
    [torch.Tensor.__getitem__, lambda w, ids: F.embedding(ids, w.view(len(w), -1))],
)
def test_a_repeatable_op_stays_so(device, look_up, width):
    table = torch.randn(1000, *width, device=device, requires_grad=True)
    result = look_up(table, torch.randint(1000, (2**18,), device=device))
    upstream = torch.randn_like(result)

    def derive():
        return torch.autograd.grad(result, table, upstream, retain_graph=True)[0]

    with histo.accelerate(device=device, always=True):
        first = derive()
        assert all(torch.equal(derive(), first) for _ in range(5))
        assert "Took" in histo.explain(derive)
    torch.testing.assert_close(first, derive(), rtol=1e-4, atol=1e-3)


def test_a_target_whose_elements_overlap_is_left(device, data):
    def add(ids, x):
        return x.new_zeros(9).unfold(0, 3, 1).index_add_(0, ids, torch.ones_like(x))

    assert "elements overlap" in run_both(device, add, *data)


def test_a_bad_index_leaves_the_target_as_it_was():
    target, ids = torch.ones(3, 2), torch.tensor([0, 3])
    with histo.accelerate(device="cpu", always=True), pytest.raises(IndexError):
        target.index_reduce_(0, ids.flip(0), torch.zeros(2, 2), "mean")
    assert target.eq(1).all()


@pytest.mark.parametrize(
    ("target", "dim", "count"),
    [
        ("3, 2", 0, 4),
        ("3", 0, 4),
        ("2, 3", 1, 4),
        ("10**5", 0, 2**22),
        ("256", 0, 2**22),
    ],
)
def test_a_bad_index_stops_a_gpu_as_in_pytorch(cuda, target, dim, count):
    script = f"""if True:
        import torch, histo
        histo.accelerate(always=True)
        x = torch.ones({target}, device="cuda")
        ids = torch.arange({count}, device="cuda") % x.shape[{dim}]
        values = x.index_select({dim}, ids)
        ids[-1] = x.shape[{dim}]
        x.index_add({dim}, ids, values).cpu()
    """
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    )
    assert "device-side assert" in ended.stderr
    assert "an index is out of bounds" in ended.stderr + ended.stdout


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.new_zeros(2**18, 128).t().index_add_(1, x[:, 0].long(), x.t()),
        lambda x: x[:1024].quantile(x[:1000, 0]),
        lambda x: x[:4].quantile(0.5, 1),
    ],
)
def test_a_loss_is_left_alone(device, function):
    with histo.accelerate(device=device):
        said = histo.explain(function, torch.rand(2**14, 128, device=device))
    assert "Left" in said and "Took" not in said


def test_ranks_are_those_of_the_installed_pytorch(device):
    x = torch.arange(200001.0, device=device)
    for q in (x.new_tensor([0.7, 0.9]), 0.7):
        expected = x.quantile(q, interpolation="lower")
        with histo.accelerate(device=device):
            assert torch.equal(x.quantile(q, interpolation="lower"), expected)


def test_histogramdd_has_the_results_of_the_cpu(device):
    from histo._pytorch.switches import histograms

    torch.manual_seed(0)
    for case in range(150):
        dtype = torch.float32 if case % 3 else torch.float64
        spread, offset = 10.0 ** torch.randint(-3, 9, (2, 2), dtype=dtype)
        points = torch.randn(40, 2, dtype=dtype) * spread * (case % 5 > 0) + offset
        bins = torch.randint(1, 60, (2,)).tolist()
        keywords = {"density": case % 7 == 0}
        expected = torch.histogramdd(points, bins, **keywords).hist
        with histo.accelerate(device=device):
            # On the CPU, PyTorch would use its own kernel.
            result = (
                torch.histogramdd(points.cuda(), bins, **keywords).hist.cpu()
                if device == "cuda"
                else histograms.count_evenly(points, bins, **keywords)
            )
        torch.testing.assert_close(result, expected, equal_nan=True, rtol=1e-5, atol=0)


@pytest.mark.parametrize("shape", [(2**24,), (2**20,), (16, 2**18)])
def test_kthvalue_adds_no_more_than_a_tenth_to_the_memory(cuda, shape):
    x = torch.randn(shape, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    with histo.accelerate():
        found = x.kthvalue(1000).values
    assert 0 < torch.cuda.max_memory_allocated() - before < x.nbytes / 10
    assert found.equal(x.sort().values[..., 999])


@pytest.mark.parametrize("length", [9, 3000, 2**17])
def test_a_median_along_an_axis_is_its_first_nan(device, length):
    x = torch.randperm(3 * length, device=device).view(3, length).float()
    x[1, [5, 7]], x[2, -1] = torch.nan, -torch.nan
    assert "Took median.dim" in run_both(device, lambda: x.median(1).values)
    with histo.accelerate(device=device, always=True):
        places = x.median(1).indices.tolist()
    assert places == [x[0].argsort()[(length - 1) // 2], 5, length - 1]
