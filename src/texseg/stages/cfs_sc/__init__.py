"""The stages of CFS-SC."""
