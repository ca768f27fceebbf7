"""The tagger of a student: an export's, with the larger batches that a small network wants."""

from functools import partial

from reviewspan.taggers import onnx

load = partial(onnx.load, batch_subwords=2048)
