"""The stages of `hierarchy`."""
