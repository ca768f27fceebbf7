"""The named datasets: whose they are, where their files lie, and fetching them."""

import csv
import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from reviewspan.data_prep.fingerprints import file_digest
from reviewspan.modeling.errors import ReviewspanError, suggestion

logger = logging.getLogger(__name__)

SOURCES = Path(__file__).with_name("sources.tsv")
MAX_DOWNLOAD_BYTES = 20_000_000
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Corpus:
    """A named dataset. Its files are relative names, as `fetch` takes them."""

    language: str
    credit: str
    terms_of_use: str
    train: str
    validation: str | None
    test: str
    # Where the published split cuts the training file, if that also holds the validation part.
    train_count: int | None = None


def _semeval(train: str, test: str) -> Corpus:
    return Corpus(
        "en",
        "SemEval-2014 Task 4 (Pontiki et al., 2014)",
        "reported as for non-commercial use, without redistribution",
        f"semeval14/{train}",
        None,
        f"semeval14/{test}",
    )


def _triplets(folder: str, language: str, credit: str, terms_of_use: str) -> Corpus:
    train, validation, test = (f"{folder}/{part}.txt" for part in ("train", "dev", "test"))
    return Corpus(language, credit, terms_of_use, train, validation, test)


_ASTE = (
    "en",
    "ASTE-Data-V2 (Xu et al., 2020), on the text of SemEval-2014 Task 4 (Pontiki et al., 2014)",
    "no licence stated; the text is SemEval's, reported as for non-commercial use",
)

CORPORA = {
    "sample": Corpus(
        "en",
        "invented, model-labelled hotel reviews that come with reviewspan",
        "Apache-2.0",
        "sample/train.jsonl",
        "sample/validation.jsonl",
        "sample/test.jsonl",
    ),
    "airy": Corpus(
        "id",
        "Airy Rooms hotel reviews (Fernando, Khodra and Septiandri, 2019)",
        "no licence in this source; IndoNLU republishes most of it as TermA under Apache-2.0",
        "airy/train.txt",
        None,
        "airy/test.txt",
        train_count=3000,
    ),
    "airy-triplets": _triplets(
        "airy-triplets",
        "id",
        "Airy Rooms hotel reviews with opinion triplets (William and Khodra, 2022)",
        "no licence stated",
    ),
    "semeval14-laptops": _semeval("Laptop_Train_v2.xml", "Laptops_Test_Gold.xml"),
    "semeval14-restaurants": _semeval("Restaurants_Train_v2.xml", "Restaurants_Test_Gold.xml"),
    "aste-14lap": _triplets("aste/14lap", *_ASTE),
    "aste-14res": _triplets("aste/14res", *_ASTE),
}


def corpus_named(name: str) -> Corpus:
    if name not in CORPORA:
        hint = suggestion(name, CORPORA) or f"; the datasets are {', '.join(CORPORA)}"
        raise ReviewspanError(f"unknown dataset {name}{hint}")
    return CORPORA[name]


def data_folder() -> Path:
    return Path(os.environ.get("REVIEWSPAN_DATA") or user_cache_path("reviewspan")).expanduser()


def fetch(relative_name: str) -> Path:
    """The checked local copy of a corpus file, downloaded if it is not there yet."""
    if relative_name.startswith("sample/"):
        return Path(__file__).parent / relative_name
    with SOURCES.open(encoding="utf-8", newline="") as file:
        source = {row["file"]: row for row in csv.DictReader(file, delimiter="\t")}[relative_name]
    path = data_folder() / relative_name
    if not path.exists():
        _download(source["url"], source["sha256"], path)
    elif file_digest(path) != source["sha256"]:
        raise ReviewspanError(
            f"{path}: its SHA-256 checksum is not the published file's; delete it, and it is "
            f"downloaded again from {source['url']}"
        )
    return path


def _download(url: str, sha256: str, path: Path) -> None:
    from http.client import HTTPException
    from urllib.request import urlopen

    logger.info("Downloading %s", url)
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read(MAX_DOWNLOAD_BYTES)
    except (OSError, HTTPException) as error:
        raise ReviewspanError(
            f"cannot download {url} ({getattr(error, 'reason', error)}); fetch it another way "
            f"and save it in the folder {path.parent} as {path.name}"
        ) from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise ReviewspanError(
            f"{url}: the download does not have the SHA-256 checksum {sha256}, so it was not kept"
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # No lock: the processes of one training run may all fetch at once, and the bytes are equal.
        with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            partial = Path(scratch) / path.name
            partial.write_bytes(content)
            partial.replace(path)
    except OSError as error:
        raise ReviewspanError(
            f"{path}: cannot be saved ({error.strerror}); set REVIEWSPAN_DATA to a folder "
            "that you can write to"
        ) from None
