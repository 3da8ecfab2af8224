"""Grow, prune, store and apply decision trees."""
