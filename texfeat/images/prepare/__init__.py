"""From decoded pictures to the planes and regions that are measured."""
