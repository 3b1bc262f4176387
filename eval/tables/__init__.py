"""The tables of a report, one module for each family. `findings.TABLES` lists them. Nothing here reads a file."""
