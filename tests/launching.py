"""Starting `train.py` as users do, in processes of its own."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
TRAIN = ROOT / "train.py"
ACCELERATE = [sys.executable, "-m", "accelerate.commands.launch"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def two_processes(port=None):
    address = ["--main_process_ip=127.0.0.1", f"--main_process_port={port or free_port()}"]
    return [*ACCELERATE, "--multi_gpu", "--num_processes=2", *address]


def start(command, folder, **environment):
    """Output goes to `log.txt` in `folder`."""
    folder.mkdir(exist_ok=True)
    environment["WANDB_DIR"] = folder
    if sys.platform == "linux":
        environment["GLOO_SOCKET_IFNAME"] = "lo"
    with (folder / "log.txt").open("wb") as log:
        process = subprocess.Popen(
            [*map(str, command)],
            cwd=folder,
            env=os.environ | {key: str(value) for key, value in environment.items()},
            stdout=log,
            stderr=log,
        )
    process.read_log = lambda: (folder / "log.txt").read_text(encoding="utf-8")
    return process


def finish(process, code=0, seconds=240):
    try:
        assert process.wait(timeout=seconds) == code, process.read_log()
    finally:
        process.terminate()
    return process.read_log()


def wait_for_checkpoint(process, work):
    while not any(work.glob("checkpoint-*")):
        assert process.poll() is None, process.read_log()
        time.sleep(0.005)
