"""Extraction speed, file to file, beside what one could assemble from the usual parts.

    python benchmarks/extraction.py MODEL [--export DIR] [--student DIR] [--texts FILE] [--join 10]

Each contender runs in a process of its own: on one review from a cold start, and then on as many as
it can do in `--seconds`: up to 1,000 in a short run, and up to 100,000 in a long one. Each review
is the first half of one text and the second half of another, so no two are the same. The texts are
Airy's raw reviews, or a table's.
"""

import argparse
import csv
import json
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from contenders import OURS, PEERS, write_int8_peer
from memory import peak_megabytes

MOST_REVIEWS = 100_000
CONTENDERS = OURS | PEERS


def write_reviews(args):
    from reviewspan.data_prep.corpora import fetch
    from reviewspan.data_prep.tables.reading import format_of, read_entries
    from reviewspan.data_prep.tables.source import Source

    path = args.texts or fetch("airy-raw/reviews.csv")
    texts = [e.review.text.split() for e in read_entries(Source(str(path), path, format_of(path)))]
    random, reviews = Random(0), {}

    def spliced():
        one, other = random.sample(texts, 2)
        return " ".join(one[: len(one) // 2] + other[len(other) // 2 :])

    while len(reviews) < MOST_REVIEWS // args.join:
        reviews[" ".join(spliced() for _ in range(args.join))] = None
    (args.scratch / "all.txt").write_text("\n".join(reviews), encoding="utf-8")
    print(f"{sum(len(r.split()) for r in reviews) / len(reviews):.0f} words a review.\n")


def measure(args):
    run = CONTENDERS[args.job](args)

    def timed(count):
        """The reviews done, and the seconds that they took."""
        source = args.scratch / "in.csv"
        with (args.scratch / "all.txt").open(encoding="utf-8") as lines:
            rows = [[line.strip()] for line in islice(lines, int(count))]
        with source.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["review"], *rows])
        started = time.perf_counter()
        run(source, args.scratch / "out.jsonl")
        return len(rows), time.perf_counter() - started

    timed(1)
    first_result = time.time() - args.launched
    fixed = timed(1)[1]  # the command loads its model each time

    def rate(count):
        done, seconds = timed(max(count, 8))
        return done / max(seconds - fixed, 1e-3), done

    small = rate(min(1000, args.seconds * rate(64 // args.join)[0]))
    large = rate(args.seconds * small[0]) if args.seconds * small[0] > 2 * small[1] else small
    print("\n" + json.dumps([first_result, small[0], *large, peak_megabytes()]))


def in_new_process(job, args):
    flags = ["--job", job, "--scratch", args.scratch, "--launched", str(time.time())]
    done = subprocess.run(
        [sys.executable, *sys.argv, *flags], capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def compare(args):
    from neural_rows import table

    absent = ["student"] * (not args.student) + ["export", "peer: ONNX"] * (not args.export)
    names = [name for name in CONTENDERS if not name.startswith(tuple(absent))]
    names = [name for name in names if any(part in name for part in args.only)]
    write_reviews(args)
    if any("ONNX" in name for name in names) and not args.int8_peer.exists():
        in_new_process("write the peer", args)
    results = {name: json.loads(in_new_process(name, args).splitlines()[-1]) for name in names}
    best = max((results[name][2] for name in results if name in PEERS), default=float("nan"))
    header = ["Contender", "First result, s", "A second, short run", "A second, long run"]
    header += ["Reviews in it", "Times the best peer", "Peak GB"]
    rows = (
        [
            name,
            f"{first:.1f}",
            *(f"{rate:,.{int(rate < 20)}f}" for rate in (small, large)),
            f"{count:,}",
        ]
        + [f"{large / best:.2f}", f"{peak / 1000:.1f}"]
        for name, (first, small, large, count, peak) in results.items()
    )
    print(table(header, rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("--export", metavar="DIR")
    add("--student", metavar="DIR")
    add("--texts", type=Path)
    add("--join", type=int, default=1, help="make one review of this many")
    add("--seconds", type=float, default=15)
    add("--device", default="cpu")
    add("--only", nargs="+", default=[""], help="the contenders whose names hold one of these")
    add("--int8-peer", type=Path, help="a file to keep the peer in, from run to run")
    for name, kind in {"--job": str, "--scratch": Path, "--launched": float}.items():
        add(name, type=kind, help=argparse.SUPPRESS)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        args.scratch = args.scratch or Path(scratch)
        args.int8_peer = args.int8_peer or args.scratch / "peer.onnx"
        if not args.job:
            compare(args)
        else:
            measure(args) if args.job in CONTENDERS else write_int8_peer(args)


if __name__ == "__main__":
    main()
