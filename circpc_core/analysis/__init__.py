"""Questions asked of posteriors: scores, comparison, sensitivity and checks."""
