"""Scores on rows that training never saw, and their report."""
