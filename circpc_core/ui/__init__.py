"""Shared widgets, session state and background jobs: the only layer that imports Streamlit."""
