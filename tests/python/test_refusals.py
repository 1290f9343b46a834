"""Arguments are checked before the GPU is touched, so all of this runs without one, and on NumPy alone."""

import contextlib
import subprocess
import sys
from importlib import resources

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import gpubench
from cli.program import count_gpus


def zeros(*shape, dtype="f4"):
    return np.zeros(shape, dtype)


def accepts(function, *arguments):
    """Whether the arguments pass every check. Without a GPU, that is as far as a call gets."""
    try:
        function(*arguments)
    except ValueError:
        return False
    except RuntimeError as error:
        assert "needs an NVIDIA GPU" in str(error)
    return True


def test_the_package_is_typed_and_imports_no_framework():
    assert [name for name in dir(gpubench) if not name.startswith("_") and name != "torch"] == ["copy", "copy_blocks"]
    assert (resources.files(gpubench) / "py.typed").is_file()
    check = "import gpubench, sys; sys.exit('torch' in sys.modules or 'cupy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_without_a_gpu_a_call_says_why():
    if count_gpus():
        pytest.skip("there is a GPU")
    with pytest.raises(RuntimeError, match=r"needs an NVIDIA GPU with a driver for CUDA 1\d, and CUDA says: \w"):
        gpubench.copy(zeros(3), zeros(3))


@pytest.mark.parametrize(
    ("dst", "src", "error", "message"),
    [
        (zeros(2, 3), zeros(3, 2), ValueError, r"dst\[1\] has the shape \(2, 3\), but src\[1\] has \(3, 2\)"),
        (zeros(3), zeros(3, dtype="i4"), TypeError, r"dst\[1\] has the type float32, but src\[1\] has int32"),
        (zeros(3), zeros(3, dtype=">f4"), TypeError, r"src\[1\] has >f4"),
        (zeros(3, dtype="u8"), zeros(3, dtype="M8[s]"), TypeError, r"src\[1\] has datetime64"),
        (zeros(3, dtype="O"), zeros(3, dtype="O"), TypeError, r"dst\[1\] holds Python objects"),
        (np.frombuffer(bytes(12), "f4"), zeros(3), ValueError, r"dst\[1\] is read-only"),
        (zeros(6)[::2], zeros(3), ValueError, r"dst\[1\] is not contiguous"),
        (zeros(3), zeros(3)[::-1], ValueError, r"src\[1\] is not contiguous"),
        (zeros(3), np.broadcast_to(zeros(1), 3), ValueError, r"src\[1\] is not contiguous"),
        (zeros(3), zeros(3, dtype="u1,f4")["f1"], ValueError, r"src\[1\] has a stride"),
        (zeros(3, 3), zeros(3, 3).T, ValueError, r"dst\[1\] and src\[1\] keep their dimensions in different orders"),
        (zeros(3), [0, 0, 0], TypeError, r"src\[1\] must be an array of PyTorch, CuPy or NumPy, not list"),
        (None, zeros(3), TypeError, r"dst\[1\] must be an array"),
    ],
)
def test_a_bad_pair_is_named_and_nothing_moves(dst, src, error, message):
    first = zeros(5)
    with pytest.raises(error, match=message):
        gpubench.copy([first, dst], [first + 1, src])
    assert not first.any()


def test_both_sides_must_be_of_one_form():
    with pytest.raises(ValueError, match="dst has length 2, but src has 1"):
        gpubench.copy([zeros(1), zeros(1)], [zeros(1)])
    with pytest.raises(TypeError, match="two arrays or two sequences"):
        gpubench.copy(zeros(1, 1), [zeros(1)])
    with pytest.raises(ValueError, match=r"^dst has the shape \(1,\), but src has \(2,\)"):
        gpubench.copy(zeros(1), zeros(2))


@pytest.mark.parametrize("stream", ["default", True, -1, 1.0])
def test_a_stream_must_be_one(stream):
    with pytest.raises(TypeError, match="stream must be"):
        gpubench.copy(zeros(1), zeros(1), stream=stream)


@pytest.mark.parametrize(
    ("dst_ids", "src_ids", "error", "message"),
    [
        ([0, 4], [0, 1], IndexError, r"dst_ids holds 4, but dst\[1\] has 4 blocks"),
        ([0, 1], [-1, 1], IndexError, r"src_ids holds -1, but src\[0\] has 9 blocks"),
        ([0, 1], [0], ValueError, "dst_ids has length 2, but src_ids has 1"),
        ([1, 0, 1], [0, 1, 2], ValueError, "dst_ids holds 1 more than once"),
        ([0.0], [0], TypeError, "dst_ids must be"),
        ([0], [True], TypeError, "src_ids must be"),
        ([[0]], [0], TypeError, "dst_ids must be"),
        (0, 0, TypeError, "dst_ids must be"),
        ([2**70], [0], TypeError, "dst_ids must be"),
    ],
)
def test_bad_ids_are_named_and_nothing_moves(dst_ids, src_ids, error, message):
    dst = [zeros(8, 3), zeros(4, 3)]
    with pytest.raises(error, match=message):
        gpubench.copy_blocks(dst, dst_ids, [zeros(9, 3) + 1] * 2, src_ids)
    assert not dst[0].any()


@pytest.mark.parametrize(
    ("dst", "message"),
    [
        (zeros(), "dst has no dimension"),
        (zeros(4, 2), r"dst has the shape \(4, 2\), but src has \(5, 3\)"),
        (zeros(4, 6)[:, ::2], "a block of dst is not contiguous"),
        (as_strided(zeros(9), (4, 3), (8, 4)), "the blocks of dst overlap"),
    ],
)
def test_a_bad_array_of_blocks_is_named(dst, message):
    with pytest.raises(ValueError, match=message):
        gpubench.copy_blocks(dst, [0], zeros(5, 3), [0])


def test_nothing_to_move_is_no_error():
    dst = zeros(2, 3)
    gpubench.copy([], [])
    gpubench.copy(dst[:0], zeros(0, 3))
    gpubench.copy_blocks(dst, [], dst + 1, range(0))
    assert not dst.any()


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(-2, 9)), max_size=3))
def test_a_layout_is_accepted_if_it_fills_one_range(dimensions):
    shape, strides = [size for size, _ in dimensions], [stride for _, stride in dimensions]
    dst, src = (as_strided(zeros(99, dtype="u1")[20:], shape, strides) for _ in range(2))
    offsets = sorted(np.dot(index, strides) for index in np.ndindex(*shape))
    assert accepts(gpubench.copy, dst, src) == (offsets == list(range(len(offsets))))


@given(
    offset=st.integers(-5, 5),
    strides=st.tuples(st.sampled_from([-4, 2, 3, 4]), st.sampled_from([-2, 0, 1, 2, 4])),
    moves=st.dictionaries(st.integers(0, 4), st.integers(0, 4), min_size=1),
)
def test_blocks_of_one_array_are_refused_if_their_order_would_matter(offset, strides, moves):
    memory = np.arange(64, dtype="u1")
    dst, src = (
        as_strided(memory[30:], (5, 2), (strides[0], 1)),
        as_strided(memory[30 + offset :], (5, 2), (strides[1], 1)),
    )
    clash = any(
        set(dst[to]) & set(src[source]) and not (i == j and dst[to, 0] == src[source, 0])
        for i, to in enumerate(moves)
        for j, source in enumerate(moves.values())
    )
    assert accepts(gpubench.copy_blocks, dst, list(moves), src, list(moves.values())) == (not clash)


def test_a_refused_call_keeps_no_array():
    array = zeros(3)
    before = sys.getrefcount(array)
    with contextlib.suppress(ValueError):
        gpubench.copy([array, array], [zeros(3), zeros(4)])
    assert sys.getrefcount(array) == before
