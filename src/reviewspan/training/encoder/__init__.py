"""Training a `BertCrfForTokenClassification` with transformers' `Trainer`."""
