"""Pretrained networks as a family. Only `names` can be used without the deep extra."""
