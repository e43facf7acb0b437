"""Results as Plotly figures, in one style."""
