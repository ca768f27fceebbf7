"""A transformers pipeline that decodes with the CRF, for use without reviewspan."""

from collections.abc import Iterable
from typing import Any

from transformers import Pipeline

from .network import TorchNetwork
from .record import Review
from .tagging import NeuralTagger

Entities = list[dict[str, Any]]


class TermPipeline(Pipeline):
    """Gives terms as the token-classification pipeline gives grouped entities.

    With a model that has pairs, each opinion also has `pairs`, whose `aspect` is an index into the
    same list, or None.
    """

    model: Any
    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        assert self.tokenizer is not None
        self.tagger = NeuralTagger(
            TorchNetwork(self.model), self.tokenizer.backend_tokenizer, self.model.config.settings
        )

    def __call__(self, inputs: str | Iterable[str], *_: Any, **options: Any) -> Any:
        # The tagging loop makes its own batches, so all texts go to it together.
        texts = [inputs] if isinstance(inputs, str) else inputs
        found = self.postprocess(self._forward(self.preprocess(texts)))
        return found[0] if isinstance(inputs, str) else found

    def _sanitize_parameters(self, **_: Any) -> tuple[dict, dict, dict]:
        return {}, {}, {}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        return [Review(str(number), text) for number, text in enumerate(input_, 1)]

    def _forward(self, input_tensors: Any, **_: Any) -> Any:
        return self.tagger.tag(input_tensors)

    def postprocess(self, model_outputs: Any, **_: Any) -> list[Entities]:
        return [_entities(review) for review in model_outputs]


def _entities(review: Review) -> Entities:
    entities: Entities = [
        {"entity_group": t.label, "score": t.score, "word": t.text, "start": t.start, "end": t.end}
        for t in review.terms or ()
    ]
    for pair in review.pairs or ():
        link = {"aspect": pair.aspect, "polarity": pair.polarity, "score": pair.score}
        entities[pair.opinion].setdefault("pairs", []).append(link)
    return entities
