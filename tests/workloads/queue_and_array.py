"""Processes fill a multiprocessing Array, and report through a Queue."""

from multiprocessing import get_context


def square(values, finished, index: int) -> None:
    values[index] = index * index
    finished.put(index)


if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        context = get_context(method)
        values, finished = context.Array("i", 100_000), context.Queue()
        workers = [context.Process(target=square, args=(values, finished, index)) for index in range(3)]
        for worker in workers:
            worker.start()
        assert sorted(finished.get() for _ in workers) == [0, 1, 2]
        for worker in workers:
            worker.join()
        assert values[:3] == [0, 1, 4]
