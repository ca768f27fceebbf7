"""A run of `extract` that is stopped, or shared by processes, gives the plain run's output."""

import os
import random
import shutil
import socket
import subprocess
import sys
import time

import pytest
from bulk_support import extract, fake_model, records, word_list_model

from reviewspan import Extractor
from reviewspan.bulk.journal import journal_path
from reviewspan.data_prep.outputs import locked


def write_reviews(path, count):
    rng = random.Random(0)
    words = ["pool", "bed", "cold", "ok", "the", "was"]
    texts = [f"{' '.join(rng.choices(words, k=rng.randrange(6)))} {n}" for n in range(count)]
    path.write_text("text,other\n" + "".join(f"{text},{text}\n" for text in texts), "utf-8")
    return texts


@pytest.fixture
def stop(tmp_path, monkeypatch):
    """Interrupts a run in the third of its four chunks, and returns the tagger, cleared."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("reviewspan.extractor.CHUNK_REVIEWS", 10)
    tagger = fake_model(tmp_path / "model", monkeypatch, with_pairs=True)
    texts = write_reviews(tmp_path / "in.csv", 35)

    def stop(*words):
        tagger.fail_on = {texts[25]: KeyboardInterrupt()}
        assert extract("model", "in.csv", *words) == 130
        tagger.fail_on, tagger.tagged = {}, []
        return tagger

    return stop


@pytest.mark.parametrize(
    ("suffix", "flags"),
    [(".jsonl", []), (".csv", []), (".parquet", []), (".xlsx", []), (".json", ["--least-sure=12"])],
)
def test_a_stopped_run_goes_on_to_the_same_bytes(stop, tmp_path, suffix, flags):
    output, plain = tmp_path / f"out{suffix}", tmp_path / f"plain{suffix}"
    tagger = stop("-o", output, *flags)
    assert not output.exists()
    with journal_path(output).open("ab") as journal:
        journal.write(b"[[[[0,4,")  # killed in the middle of a line
    assert extract("model", "in.csv", "-o", output, *flags) == 0
    assert len(tagger.tagged) == 15
    assert not journal_path(output).exists()
    assert extract("model", "in.csv", "-o", plain, *flags) == 0
    assert output.read_bytes() == plain.read_bytes()


@pytest.mark.parametrize("change", ["in.csv", "model/config.json", "--column=other"])
def test_any_change_starts_again(stop, tmp_path, capsys, change):
    tagger = stop("-o", "out.jsonl")
    flags = [change] if change.startswith("--") else []
    if not flags:
        changed = (tmp_path / change).read_bytes().replace(b" 34", b" 43")
        (tmp_path / change).write_bytes(changed.replace(b"fake", b"mock"))
    assert extract("model", "in.csv", "-o", "out.jsonl", *flags) == 0
    assert len(tagger.tagged) == 35
    assert "starting again" in capsys.readouterr().err


def test_chunks_are_the_extractors_own(tmp_path, monkeypatch, capsys):
    fake_model(tmp_path / "model", monkeypatch)
    texts = [f"pool {'x' * 50_000}"] * 7 + [f"bed {n}" for n in range(2100)]
    (tmp_path / "in.txt").write_text("\n".join(texts), "utf-8")
    assert extract(tmp_path / "model", tmp_path / "in.txt") == 0
    expected = Extractor.from_pretrained("model").extract_many(texts)
    assert records(capsys.readouterr().out) == [review.to_dict() for review in expected]


def test_two_runs_cannot_write_one_output(tmp_path, capsys):
    with locked(tmp_path / "out.csv"):
        assert extract(word_list_model(tmp_path / "m"), "--text=x", "-o", tmp_path / "out.csv") == 1
    assert "another run is writing it" in capsys.readouterr().err


@pytest.mark.slow
def test_a_killed_process_goes_on(tmp_path, capsys):
    words = [word_list_model(tmp_path / "model"), tmp_path / "in.csv", "-o"]
    write_reviews(tmp_path / "in.csv", 60_000)
    output, plain = tmp_path / "out.csv", tmp_path / "plain.csv"
    journal = journal_path(output)
    with subprocess.Popen([sys.executable, "-m", "reviewspan", "extract", *words, output]) as run:
        while run.poll() is None and not (journal.exists() and journal.stat().st_size > 200_000):
            time.sleep(0.01)
        run.kill()
    assert not output.exists()
    assert extract(*words, output) == extract(*words, plain) == 0
    assert "going on where the last run stopped" in capsys.readouterr().err
    assert output.read_bytes() == plain.read_bytes()


def on_two_machines(folders, *words):
    """Run extract on loopback, one process in each folder; return exit codes and what each said."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launch = (
        "-m accelerate.commands.launch --multi_gpu --num_processes 2 --num_machines 2 "
        f"--main_process_ip 127.0.0.1 --main_process_port {port}"
    ).split()
    runs = [
        subprocess.Popen(
            [
                sys.executable,
                *launch,
                f"--machine_rank={rank}",
                "-m",
                "reviewspan",
                "extract",
                *words,
            ],
            cwd=folder,
            env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]},
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        for rank, folder in enumerate(folders)
    ]
    try:
        notes = [run.communicate(timeout=300)[1] for run in runs]
    finally:
        for run in runs:
            run.terminate()
    return [run.returncode for run in runs], notes


@pytest.mark.skipif(sys.platform != "linux", reason="launches torchrun on Linux's loopback")
class TestSharding:
    def test_two_machines_with_no_shared_disk_give_the_one_process_output(self, tmp_path):
        first, second = (word_list_model(tmp_path / name / "model").parent for name in "ab")
        write_reviews(first / "in.csv", 2500)  # three chunks, so one process idles in the end
        codes, notes = on_two_machines([first, second], "model", "in.csv", "-o", "out.jsonl")
        assert codes == [0, 0], notes
        assert extract(first / "model", first / "in.csv", "-o", tmp_path / "plain.jsonl") == 0
        assert (first / "out.jsonl").read_bytes() == (tmp_path / "plain.jsonl").read_bytes()
        assert [path.name for path in second.iterdir()] == ["model"]

    @pytest.mark.slow
    def test_an_encoder_gives_the_one_process_output(self, tmp_path, tiny_model):
        first, second = (shutil.copytree(tiny_model, tmp_path / n / "model").parent for n in "ab")
        write_reviews(first / "in.csv", 2500)
        codes, notes = on_two_machines([first, second], "model", "in.csv", "-o", "out.jsonl")
        assert codes == [0, 0], notes
        assert extract(tiny_model, first / "in.csv", "-o", tmp_path / "plain.jsonl") == 0
        assert (first / "out.jsonl").read_bytes() == (tmp_path / "plain.jsonl").read_bytes()

    @pytest.mark.slow
    def test_machines_with_different_models_are_refused(self, tmp_path):
        first, second = (word_list_model(tmp_path / name / "model").parent for name in "ab")
        (second / "model" / "tags.json").write_text("{}", "utf-8")
        codes, notes = on_two_machines([first, second], "model", "--text=pool")
        assert 0 not in codes
        assert all("its files differ between processes 0 and 1" in said for said in notes)
