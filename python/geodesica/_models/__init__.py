"""Trained models that are no spaces: classifiers, similarities and hierarchies."""
