"""The student: a vocabulary of its own and a small encoder, under the teacher's kind of heads."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from reviewspan.modeling.config import BertCrfConfig
from reviewspan.modeling.model import BertCrfForTokenClassification
from reviewspan.modeling.settings import Settings
from reviewspan.modeling.words import split_words

_MARKERS = {"opening_id": "<open>", "closing_id": "<close>", "unknown_id": "<unknown>"}
_VOCABULARY = 4000
# A piece must be this common, which also keeps one guest's name out of the vocabulary.
_LEAST_COUNT = 3
_WIDTH = 128
_PAIR_WIDTH = 64
_DROPOUT = 0.1


class RecurrentEncoder(PreTrainedModel):
    """Reads texts of one length, so it needs no mask."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__(PreTrainedConfig())
        self.config.hidden_size = 2 * _WIDTH
        self.embedding = nn.Embedding(vocabulary, _WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.2)
        self.dropout = nn.Dropout(_DROPOUT)
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, batch_first=True, bidirectional=True)

    def _init_weights(self, module: nn.Module) -> None:
        """Each layer has set its own."""

    def forward(self, input_ids: Tensor, **_: Any) -> BaseModelOutput:
        return BaseModelOutput(self.lstm(self.dropout(self.embedding(input_ids)))[0])


def learn_vocabulary(texts: Sequence[str]) -> Tokenizer:
    """The teacher's would take a second to load, and would cut these words finer."""
    tokenizer = Tokenizer(models.BPE(unk_token=_MARKERS["unknown_id"], fuse_unk=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=_VOCABULARY,
        min_frequency=_LEAST_COUNT,
        special_tokens=list(_MARKERS.values()),
        show_progress=False,
    )
    words = (text[start:end].lower() for text in texts for start, end in split_words(text))
    tokenizer.train_from_iterator(
        (word.encode(errors="replace").decode() for word in words), trainer
    )
    return tokenizer


def new_student(teacher: Settings, tokenizer: Tokenizer) -> BertCrfForTokenClassification:
    own: dict[str, Any] = {name: tokenizer.token_to_id(mark) for name, mark in _MARKERS.items()}
    own |= {"head": "first-subword", "lowercase": True, "window": Settings.window}
    config = BertCrfConfig(head_dropout=_DROPOUT, pair_width=_PAIR_WIDTH, **asdict(teacher) | own)
    return BertCrfForTokenClassification(config, RecurrentEncoder(tokenizer.get_vocab_size()))
