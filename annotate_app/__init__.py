"""The Streamlit app for annotators, campaign leads and study participants."""
