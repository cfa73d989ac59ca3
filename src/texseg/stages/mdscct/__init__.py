"""The stages of MDSCCT. All but the borders are found at the working size of 320 pixels."""
