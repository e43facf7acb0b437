"""Results for readers: tables in words, files to download, and the HTML report."""
