"""From a dataset's name and the user's files to train, validation and test parts."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from reviewspan.data_prep.corpora import corpus_named, fetch
from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.data_prep.formats import Reading, ReadOptions, read_source
from reviewspan.data_prep.held_out import hold_out
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review

PARTS = ("train", "validation", "test")


@dataclass(frozen=True)
class Sources:
    """Where the reviews of a training run come from."""

    dataset: str | None = None
    train_files: tuple[str, ...] = ()
    validation_file: str | None = None
    test_file: str | None = None
    options: ReadOptions = ReadOptions()

    def files(self) -> list[tuple[str, str]]:
        """Everything that is read and the part that it is for, with the dataset's files fetched."""
        files: list[tuple[str | None, str]] = [(file, "train") for file in self.train_files]
        files += [(self.validation_file, "validation"), (self.test_file, "test")]
        if self.dataset:
            corpus = corpus_named(self.dataset)
            names = {part: getattr(corpus, part) for part in PARTS}
            files += [(str(fetch(name)), part) for part, name in names.items() if name]
        return [(file, part) for file, part in files if file]


@dataclass
class Parts:
    """The labelled reviews of each part, and what the user should hear about their reading."""

    train: list[Review] = field(default_factory=list)
    validation: list[Review] = field(default_factory=list)
    test: list[Review] = field(default_factory=list)
    held_out: bool = False
    notes: list[str] = field(default_factory=list)


def read_parts(sources: Sources) -> Parts:
    """The dataset's parts joined with the user's. A validation or test file stands alone."""
    parts = Parts(held_out=not sources.validation_file)
    if sources.dataset:
        _add_dataset(parts, sources.dataset, sources)
    if sources.train_files:
        own = _read_train_files(parts, sources)
        train, validation = (own, []) if sources.validation_file else hold_out(own)
        parts.train += train
        parts.validation += validation
    if sources.validation_file:
        parts.validation = _read(parts, sources.validation_file, sources.options, "validation")
    if sources.test_file:
        parts.test = _read(parts, sources.test_file, sources.options, "test")
    return parts


def _add_dataset(parts: Parts, name: str, sources: Sources) -> None:
    corpus = corpus_named(name)
    options = replace(sources.options, encoding="utf-8")
    train = _read(parts, fetch(corpus.train), options)
    parts.test = _read(parts, fetch(corpus.test), options)
    if corpus.validation:
        parts.train, parts.validation = train, _read(parts, fetch(corpus.validation), options)
    elif corpus.train_count:
        parts.train, parts.validation = train[: corpus.train_count], train[corpus.train_count :]
    else:
        parts.train, parts.validation = hold_out(train) if parts.held_out else (train, [])
        return
    parts.held_out = False


def _read_train_files(parts: Parts, sources: Sources) -> list[Review]:
    """A later file's labels for a text replace an earlier file's."""
    several = len(sources.train_files) + bool(sources.dataset) > 1
    kept: list[tuple[str, Review]] = []
    for number, file in enumerate(sources.train_files, 1):
        reviews = _read(parts, file, sources.options)
        if several:  # the files' ids may clash
            reviews = [replace(review, id=f"file{number}:{review.id}") for review in reviews]
        wordings = [fingerprint(review.text) for review in reviews]
        corrected = set(wordings)
        earlier = [(wording, review) for wording, review in kept if wording not in corrected]
        if count := len(kept) - len(earlier):
            parts.notes.append(f"{file}: reviews of earlier files that it replaces: {count:,}")
        kept = [*earlier, *zip(wordings, reviews, strict=True)]
    return [review for _, review in kept]


def _read(
    parts: Parts, source: str | Path, options: ReadOptions, split: str = "train"
) -> list[Review]:
    reading = Reading(options)
    reviews = read_source(source, reading, split)
    for review in reviews:
        if review.terms is None:
            reading.notes.add("unlabelled reviews, left out", f"review {review.id}")
    labelled = [review for review in reviews if review.terms is not None]
    if not labelled:
        raise ReviewspanError(
            f"{source}: none of its {len(reviews):,} reviews is labelled "
            f"(read as {reading.format_name})"
        )
    parts.notes += [f"{source}: {line}" for line in reading.notes.lines()]
    return labelled
