"""The stages of the method `guided`."""
