"""Setting up the CPU for a command's own process. Library calls leave the process as it is."""

import ctypes
import os
import platform


def share_cores() -> None:
    """Give torch this process's share of the cores, where a launcher has held it to one."""
    if _held_by_launcher():
        import torch

        torch.set_num_threads(own_cores())


def own_cores() -> int:
    """The number of threads that the user asked for, or else this process's share of the cores."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) and not _held_by_launcher():
        return int(asked)
    import psutil

    cores = psutil.cpu_count(logical=False) or 1
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    return max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


def _held_by_launcher() -> bool:
    launched = "LOCAL_RANK" in os.environ or "ACCELERATE_MIXED_PRECISION" in os.environ
    # The launcher sets only the first of these, so the second is the user's own wish.
    held = os.environ.get("OMP_NUM_THREADS") == "1" and "MKL_NUM_THREADS" not in os.environ
    return launched and held


def keep_freed_memory() -> None:
    """Stop glibc from handing each large tensor back to the system, to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 2**31 - 1)
