"""Finding, decoding, orienting and preparing images. Nothing here knows about features."""
