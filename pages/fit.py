import streamlit as st

st.title("Fit")
