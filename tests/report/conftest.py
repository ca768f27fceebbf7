import csv
import json

import pytest

from reviewspan.cli import main


def make_record(text, *pairs, id=None, **meta):
    """A record from (aspect, opinion, polarity) triples, whose terms are found in the text."""
    terms = []

    def place(term, label):
        start = text.index(term)
        fields = {"start": start, "end": start + len(term), "label": label}
        if fields not in terms:
            terms.append(fields)
        return terms.index(fields)

    links = []
    for aspect, opinion, polarity in pairs:
        link = {"aspect": aspect and place(aspect, "ASPECT"), "polarity": polarity}
        if opinion:
            links.append(link | {"opinion": place(opinion, "SENTIMENT")})
    return {"id": id, "text": text, "terms": terms, "pairs": links, "meta": meta}


@pytest.fixture(scope="session")
def record():
    return make_record


@pytest.fixture
def extracted(tmp_path):
    """Writes records to a new JSONL file."""

    def write(*records):
        path = tmp_path / f"week{len(list(tmp_path.glob('*.jsonl'))) + 1}.jsonl"
        path.write_text("".join(f"{json.dumps(fields)}\n" for fields in records), encoding="utf-8")
        return path

    return write


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Runs the command in a scratch folder, and returns its exit code."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: main(["report", *map(str, words)])


@pytest.fixture
def table(report, tmp_path):
    """Runs the command, and returns the rows of its CSV."""

    def run(*words):
        assert report(*words, "--csv", "table.csv", "--overwrite") == 0
        with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return run
