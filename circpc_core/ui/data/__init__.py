"""Choosing a file and how to read it, for every page that takes one."""
