"""One self-contained web page: the findings in words, then figures and tables, then the methods."""
