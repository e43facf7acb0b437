import streamlit as st

st.title("Prior")
