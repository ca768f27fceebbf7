"""`reviewspan export`: a trained model as int8 ONNX graphs, which run without torch."""
