"""All that learning does differently for a network. Only some of these modules import PyTorch."""
