"""Extraction over whole files: streamed in fixed chunks, resumable, and shared by processes."""
