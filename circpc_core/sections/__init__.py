"""Each analysis as a reader sees it, in the data's unit. Pages, commands and reports only render these."""
