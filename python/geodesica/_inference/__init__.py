"""Invertible networks, and inference from simulations."""
