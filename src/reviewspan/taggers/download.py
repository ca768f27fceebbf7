"""Fetching a model from the Hugging Face Hub."""

from pathlib import Path

from huggingface_hub import snapshot_download

from reviewspan.modeling.errors import ReviewspanError

# Neither code nor pickles are fetched, since neither is ever run.
_DATA_FILES = ["*.json", "*.safetensors", "*.crfsuite"]


def download_model(repo_id: str) -> Path:
    try:
        return Path(snapshot_download(repo_id, allow_patterns=_DATA_FILES))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise ReviewspanError(
            f"{repo_id}: no such model folder, and it could not be had from the Hub: {cause}"
        ) from None
