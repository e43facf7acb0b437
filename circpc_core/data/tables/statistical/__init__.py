"""The files of R, SPSS and Stata."""
