"""What a regression's terms do: sizes, sentences and predictions, in the data's unit."""
