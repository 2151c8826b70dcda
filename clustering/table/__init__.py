"""Typed columns: the first stage, shared by uploads and DataFrames."""
