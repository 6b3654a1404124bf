"""Shared memory as the kernel itself tells it, from /proc and stat. It owes nothing to shmwatch."""

import os
from collections import namedtuple
from pathlib import Path

PAGE = os.sysconf("SC_PAGESIZE")
SHM_DEST = 0o1000

Segment = namedtuple("Segment", "bytes resident named")


def key_of(status, is_sysv=False):
    return ("sysv" if is_sysv else f"{os.major(status.st_dev)}:{os.minor(status.st_dev)}", status.st_ino)


def key_of_row(row):
    return ("sysv" if row["kind"] == "sysv" else row["device"], int(row["inode"]))


def live_thread(pid):
    """A leader that has exited shows nothing. /proc/TID has map_files, which task/TID lacks."""
    threads = (Path("/proc", tid) for tid in os.listdir(f"/proc/{pid}/task"))
    return next(thread for thread in threads if (thread / "maps").read_text())


class KernelState:
    def __init__(self, pids, directory):
        self.segments, self.names = {}, {}
        self.pages, self.descriptors = {}, set()
        for path in directory.glob("*/*"):
            self.names.setdefault(self.add(path), set()).add(str(path))
        for pid in pids:
            thread = live_thread(pid)
            self.read_mappings(pid, thread)
            for fd in (thread / "fd").iterdir():
                if int(fd.name) >= 100:
                    self.descriptors.add((pid, self.add(fd)))
        self.read_sysv(live_thread(pids[0]))
        self.held = set(self.pages.values()) | {key for _, key in self.descriptors}

    def add(self, path):
        status = path.stat()
        key = key_of(status)
        self.segments[key] = Segment(status.st_size, status.st_blocks * 512, key in self.names or not path.is_symlink())
        return key

    def read_mappings(self, pid, thread):
        for line in (thread / "maps").read_text().splitlines():
            span, permissions, _, _, inode, *name = line.split(maxsplit=5)
            if permissions[3] != "s":
                continue
            key = ("sysv", int(inode)) if name[0].startswith("/SYSV") else self.add(thread / "map_files" / span)
            start, end = (int(address, 16) for address in span.split("-"))
            self.pages.update({(pid, page): key for page in range(start, end, PAGE)})

    def read_sysv(self, thread):
        assert os.readlink(thread / "ns/ipc") == os.readlink("/proc/self/ns/ipc")
        header, *rows = (line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines())
        for row in (dict(zip(header, row)) for row in rows):
            named = not int(row["perms"], 8) & SHM_DEST
            self.segments["sysv", int(row["shmid"])] = Segment(int(row["size"]), int(row["rss"]), named)
