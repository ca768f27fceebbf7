"""Time, size and truth of a report on many reviews: python benchmarks/report_size.py

The reviews are a labelled file's, recombined, with made-up hotels and dates. Copies alone would
compress too well, so some terms get a rare spelling and every review gets random words.
"""

import argparse
import csv
import gzip
import json
import os
import random
import string
import subprocess
import sys
import time
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reviewspan.data_prep.formats import read_labelled
from reviewspan.modeling.record import Review
from reviewspan.report.facts import GENERAL, POLARITY_KINDS

SAMPLE = files("reviewspan.data_prep") / "sample" / "train.jsonl"
HOTELS = 300
RARE_SPELLINGS = 0.1  # of terms

Counts = Counter[tuple[str, str, str]]  # hotel, aspect, polarity


def made_up_records(seeds: Sequence[Review], count: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(0)

    def letters(length: int) -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=length))

    for number in range(1, count + 1):
        seed = chance.choice(seeds)
        text = list(seed.text)
        for term in seed.terms or ():
            if chance.random() < RARE_SPELLINGS:
                text[chance.randrange(term.start, term.end)] = letters(1)
        record = seed.to_dict() | {"id": str(number), "text": "".join([*text, " ", letters(12)])}
        record.pop("words", None)
        for fields in record["terms"]:
            fields |= {"text": record["text"][fields["start"] : fields["end"]], "score": 0.9876}
        day = date(2023, 1, 1) + timedelta(days=chance.randrange(730))
        hotel = f"Hotel {chance.randrange(HOTELS)}"
        yield record | {"meta": {"hotel": hotel, "date": day.isoformat(), "guest": letters(8)}}


def plain(aspect: str) -> str:
    return " ".join(aspect.lower().translate(str.maketrans(",;:=", "    ")).split()) or aspect


def count_records(path: Path) -> Counts:
    """The independent count: it shares no code with the report."""
    counts: Counts = Counter()
    with path.open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            said = set()
            for pair in record["pairs"]:
                implicit = pair["aspect"] is None
                aspect = GENERAL if implicit else record["terms"][pair["aspect"]]["text"]
                said.add((record["meta"]["hotel"], plain(aspect), pair["polarity"]))
            counts.update(said)
    return counts


def count_table(path: Path) -> Counts:
    counts: Counts = Counter()
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            aspect = row["aspect"]
            if aspect[:2] in ("'-", "'+", "'=", "'@"):  # the guard against formulas
                aspect = aspect[1:]
            for polarity, column in POLARITY_KINDS.items():
                counts[row["hotel"], plain(aspect), polarity] += int(row[column])
    return +counts


def count_page(path: Path) -> Counts:
    """Counted from the data that the page's script is given."""
    packed = path.read_text(encoding="utf-8").split('"application/gzip">')[1].split("<")[0]
    facts = json.loads(gzip.decompress(b64decode(packed)))
    [(_, hotels, hotel_of)] = facts["groups"]
    review_of = [review for review, n in enumerate(facts["mentionCounts"]) for _ in range(n)]
    polarities = list(POLARITY_KINDS)
    return Counter(
        (hotels[hotel_of[review]], plain(facts["aspects"][aspect]), polarities[kind])
        for review, aspect, kind in set(
            zip(review_of, facts["aspectOf"], facts["kindOf"], strict=True)
        )
        if kind < len(polarities)
    )


def timed_report(*flags: str | Path) -> str:
    """Run the command in a process of its own, and tell how long it took."""
    command = [sys.executable, "-m", "reviewspan", "report", *map(str, flags)]
    started, before = time.perf_counter(), os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - started, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])  # the children's user and system time
    return f"{wall:.1f} s on the clock, {cpu:.1f} s of CPU"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=200_000)
    parser.add_argument("--seeds", nargs="+", default=[SAMPLE], help="labelled files with pairs")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the files here")
    args = parser.parse_args()
    seeds = [review for source in args.seeds for review in read_labelled(str(source))]
    with TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        records, page, table = (folder / f"reviews.{kind}" for kind in ("jsonl", "html", "csv"))
        with records.open("w", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(r)}\n" for r in made_up_records(seeds, args.reviews))
        flags = [records, "--by", "hotel", "--date", "date", "--overwrite"]
        print(f"{args.reviews:,} reviews, {records.stat().st_size / 1e6:.0f} MB")
        print(f"page: {timed_report(*flags, '-o', page)}, {page.stat().st_size / 1e6:.2f} MB")
        print(f"table: {timed_report(*flags, '--csv', table)}")
        expected, in_page, in_table = count_records(records), count_page(page), count_table(table)
    keys = {*expected, *in_page, *in_table}
    wrong = sum(not expected[key] == in_page[key] == in_table[key] for key in keys)
    print(f"{wrong} of {len(expected):,} counts by hotel, aspect and polarity differ")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
