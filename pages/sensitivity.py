import streamlit as st

st.title("Sensitivity")
