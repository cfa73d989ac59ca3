"""The experiments of the two papers, as targets of the workflow. docs/studies.md describes them."""
