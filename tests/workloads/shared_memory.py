"""A pool of workers fills a multiprocessing.shared_memory block."""

from multiprocessing import get_context, shared_memory


def fill(name: str, index: int) -> None:
    block = shared_memory.SharedMemory(name)
    block.buf[index] = index
    block.close()


if __name__ == "__main__":
    for method in ("fork", "spawn"):
        block = shared_memory.SharedMemory(create=True, size=100_000)
        with get_context(method).Pool(3) as pool:
            pool.starmap(fill, [(block.name, index) for index in range(9)])
        assert list(block.buf[:9]) == list(range(9))
        block.close()
        block.unlink()
