"""Model folders: finding one, its `config.json` and its tokenizer."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import FORMAT_VERSION

if TYPE_CHECKING:
    from tokenizers import Tokenizer

TOKENIZER_FILE = "tokenizer.json"
TOKENIZER_CONFIG_FILE = "tokenizer_config.json"
VALIDATION_FILE = "validation.jsonl"


def find_folder(model: str | os.PathLike[str]) -> Path:
    """The folder that `model` names, downloaded first if it is a Hub id."""
    path = Path(model)
    if path.is_dir():
        return path
    if not isinstance(model, str) or not names_hub_repo(model):
        raise ReviewspanError(f"{model}: no such model folder")
    from reviewspan.taggers.download import download_model

    return download_model(model)


def names_hub_repo(name: str, owner_needed: bool = True) -> bool:
    """Whether `name` is worth asking the Hub about. A mistyped path is not sent there."""
    owner, slash, repo = name.partition("/")
    if not slash:
        return not owner_needed
    return bool(owner and repo) and "/" not in repo and not Path(owner).is_dir()


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise ReviewspanError(f"{path.parent}: not a whole model: it has no {path.name}") from None
    except ValueError as error:
        raise ReviewspanError(f"{path}: not valid JSON: {error}") from None


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read_config(folder: Path) -> dict[str, Any]:
    config = read_json(folder / "config.json")
    if not isinstance(config, dict) or not {"kind", "format_version"} <= config.keys():
        raise ReviewspanError(
            f"{folder}: not a reviewspan model; to start from an encoder, run: "
            f"reviewspan train --model_name_or_path {folder}"
        )
    if config["format_version"] > FORMAT_VERSION:
        raise ReviewspanError(
            f"{folder}: saved in format {config['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade reviewspan"
        )
    return config


def refuse_other_folder(output: Path, kind: str, noun: str, overwrite: bool) -> None:
    """`--overwrite` replaces a model of the same kind, and nothing else."""
    from reviewspan.data_prep.outputs import refuse_existing

    if output.exists():
        if not (output / "config.json").is_file() or read_config(output)["kind"] != kind:
            raise ReviewspanError(f"{output}: exists, and is not {noun}; choose another name")
        refuse_existing(output, overwrite)


def read_tokenizer(folder: Path) -> Tokenizer:
    from tokenizers import Tokenizer, __version__

    # An install with --no-deps has nothing else to hold it to a version.
    if not __version__.startswith("0."):
        raise ReviewspanError(f'tokenizers {__version__} is too new: pip install "tokenizers<1"')
    path = folder / TOKENIZER_FILE
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises nothing more exact
        raise ReviewspanError(f"{path}: cannot be read: {error}") from None


def write_config(folder: Path, kind: str, term_labels: list[str], **settings: Any) -> None:
    """Write the `config.json` of a model that is not a transformers model."""
    config = {"kind": kind, "format_version": FORMAT_VERSION, "term_labels": term_labels}
    write_json(folder / "config.json", config | settings)
