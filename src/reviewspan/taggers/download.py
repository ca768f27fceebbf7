"""Fetching a model from the Hugging Face Hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from httpx2 import TransportError
from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.errors import HfHubHTTPError

from reviewspan.modeling.errors import ReviewspanError

CONFIG_FILE = "config.json"
# Neither code nor pickles are fetched, since neither is ever run.
_DATA_FILES = ["*.json", "*.safetensors", "*.onnx", "*.crfsuite"]
_ADVICE = {
    401: "log in with `hf auth login`, or set HF_TOKEN",
    403: "check the token's rights to this repo",
    404: "check the name; a private repo needs `hf auth login`",
}


def download_model(repo_id: str) -> Path:
    """The model's folder in the Hub's cache, which also serves when the Hub is out of reach."""
    with hub_errors(f"{repo_id}: no such model folder, and it could not be had from the Hub"):
        # The config first, so that another library's model costs no gigabytes.
        config = Path(hf_hub_download(repo_id, CONFIG_FILE))
        if saved_kind(config) is None:
            raise ReviewspanError(
                f"{repo_id}: not a reviewspan model; to start from an encoder, run: "
                f"reviewspan train --model_name_or_path {repo_id}"
            )
        commit = config.parent.name
        return Path(
            snapshot_download(
                repo_id, revision=commit, allow_patterns=_DATA_FILES, ignore_patterns="*/*"
            )
        )


def saved_kind(config: Path) -> str | None:
    """The kind of model that a repo's config names, if reviewspan wrote it."""
    try:
        content = json.loads(config.read_bytes())
        return str(content["kind"]) if "format_version" in content else None
    except ValueError, KeyError, TypeError:
        return None


@contextmanager
def hub_errors(what_failed: str, secret: str | None = None) -> Iterator[None]:
    """Turn whatever the Hub's client raises into one line, which never holds `secret`."""
    try:
        yield
    except ReviewspanError:
        raise
    except Exception as error:  # its HTTP, LFS and Xet layers share no narrower class
        cause = _cause(error)
        cause = cause.replace(secret, "***") if secret else cause
        raise ReviewspanError(f"{what_failed}: {cause}") from None


def _cause(error: BaseException) -> str:
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        said = (error.server_message or error.response.reason_phrase).partition("\n")[0]
        advice = "try again later" if status >= 500 or status == 429 else _ADVICE.get(status)
        return f"the Hub answered {status} ({said[:200]})" + (f"; {advice}" if advice else "")
    if isinstance(error.__cause__, HfHubHTTPError) and not isinstance(error, ValueError):
        return _cause(error.__cause__)
    if isinstance(error, json.JSONDecodeError):
        return "the Hub's answer could not be read; try again later"
    if isinstance(error, TransportError):
        return f"the Hub cannot be reached ({error})"
    return " ".join(str(error).split()) or type(error).__name__
