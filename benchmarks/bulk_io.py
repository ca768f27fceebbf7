"""How fast `reviewspan extract` reads and writes, and whether its memory stays flat.

    python benchmarks/bulk_io.py [MODEL] [--rows 200000] [--formats csv jsonl parquet]

Each format is extracted into the same format, in a process of its own, at a tenth of the rows and
then at all of them. Without MODEL, a stand-in hands back the sample's labels, so the time is that
of everything but the model: both passes over the input, the journal and the output. The peer is
pandas, which reads the same input and writes it back with no terms.
"""

import argparse
import json
import subprocess
import sys
import time
from importlib.resources import files
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from memory import peak_megabytes

from reviewspan import Review, cli
from reviewspan.data_prep.formats import read_labelled
from reviewspan.taggers.folders import write_config

# pandas' name for each format, and its options to read and to write it.
PANDAS = {
    "csv": ("csv", {}, {"index": False}),
    "jsonl": ("json", {"lines": True}, {"orient": "records", "lines": True}),
    "parquet": ("parquet", {}, {}),
    "xlsx": ("excel", {}, {"index": False}),
}


def sample_reviews():
    return read_labelled(str(files("reviewspan.data_prep") / "sample" / "train.jsonl"))


class StandIn:
    """Looks up the sample's labels, by the text before the row's own number."""

    def __init__(self):
        self.known = {review.text: review for review in sample_reviews()}

    def tag(self, reviews):
        found = (self.known[review.text.rpartition(" ")[0]] for review in reviews)
        return [Review(r.id, r.text, f.terms, f.pairs) for r, f in zip(reviews, found, strict=True)]


def write_with_pandas(table, path):
    name, _, options = PANDAS[path.suffix[1:]]
    getattr(table, f"to_{name}")(path, **options)


def make_input(rows, path):
    import pandas

    table = [
        (f"{n:07}", f"Hotel {n % 50}", f"2024-{n % 12 + 1:02}-15", n % 5 + 1, f"{review.text} {n}")
        for n, review in enumerate(islice(cycle(sample_reviews()), int(rows)))
    ]
    columns = ["id", "hotel", "date", "rating", "review"]
    write_with_pandas(pandas.DataFrame(table, columns=columns), Path(path))


def run_pandas(source, target):
    import pandas

    name, options, _ = PANDAS[Path(source).suffix[1:]]
    timed(
        lambda: write_with_pandas(getattr(pandas, f"read_{name}")(source, **options), Path(target))
    )


def run_extract(model, source, target):
    def extract():
        if cli.main(["extract", model, source, "-o", target]):
            sys.exit(1)

    timed(extract)


def run_stand_in(model, source, target):
    with patch("reviewspan.extractor.load_tagger", return_value=StandIn()):
        run_extract(model, source, target)


def timed(job):
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes()]))


def in_new_process(job, *args):
    """A child's peak memory starts from its parent's, so the parent does none of the work."""
    command = [sys.executable, __file__, "--job", job.__name__, *map(str, args)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout or "null")


def help_seconds():
    started = time.perf_counter()
    command = [sys.executable, "-m", "reviewspan", "extract", "--help"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def compare(model, rows, suffix, folder):
    job = run_extract if model else run_stand_in
    measured = []
    for count in (rows // 10, rows):
        source = folder / f"{count}.{suffix}"
        in_new_process(make_input, count, source)
        target = source.with_stem(f"extracted-{count}")
        measured.append(in_new_process(job, model or folder / "model", source, target))
    (_, small_cpu, small_peak), (wall, cpu, peak) = measured
    _, peer_cpu, peer_peak = in_new_process(run_pandas, source, source.with_stem("peer"))
    print(
        f"| {suffix} | {rows / wall:,.0f} | {rows / cpu:,.0f} | {cpu / peer_cpu:.1f} "
        f"| {cpu / small_cpu:.1f} | {small_peak:.0f} to {peak:.0f} ({peak / small_peak - 1:+.1%}) "
        f"| {peer_peak:.0f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", metavar="MODEL")
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--formats", nargs="+", choices=PANDAS, default=["csv", "jsonl", "parquet"])
    parser.add_argument("--job", nargs="+", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.job:
        return globals()[args.job[0]](*args.job[1:])
    print(f"{args.rows:,} rows, against {args.rows // 10:,}; model: {args.model or 'none'}\n")
    print(
        "| Format | Rows a second | Rows a CPU second | CPU time over pandas' "
        "| CPU time over a tenth's | Peak MB, from a tenth to all | pandas' peak MB |"
    )
    print("|---" * 7 + "|")
    with TemporaryDirectory() as scratch:
        Path(scratch, "model").mkdir()
        write_config(
            Path(scratch, "model"), "stand-in", ["ASPECT", "OPINION"], opinion_labels=["OPINION"]
        )
        for suffix in args.formats:
            compare(args.model, args.rows, suffix, Path(scratch))
    print(f"\n`extract --help`: {min(help_seconds() for _ in range(5)):.2f} s, the best of five")


if __name__ == "__main__":
    main()
