"""What the tests on a GPU share. Without PyTorch, importing it skips them."""

import pytest

torch = pytest.importorskip("torch")

import gpubench.torch  # noqa: E402

PLACES = ["gpu", "pinned", "pageable"]


def noise(place, *shape):
    tensor = torch.randint(1, 256, shape, dtype=torch.uint8)
    return {"gpu": tensor.cuda, "pinned": tensor.pin_memory, "pageable": tensor.clone}[place]()


def same(a, b):
    return torch.equal(a.cpu(), b.cpu())


@pytest.fixture(autouse=True, scope="module")
def warmed_up(gpu):
    """The first call of each kind allocates memory and loads kernels, which may wait for the GPU."""
    for to in PLACES:
        for source in PLACES:
            gpubench.copy([noise(to, 99) for _ in range(99)], [noise(source, 99)] * 99)
    torch.cuda.synchronize()
