"""Fine-tuning networks, and what follows from that: heads and attributions."""
