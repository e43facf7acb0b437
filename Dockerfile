FROM python:3.12-slim

# Compiled models find Stan's libraries by this path, so the cache must stay where it is built.
ENV CIRCPC_CACHE=/opt/circpc/cache \
    PATH=/opt/circpc/venv/bin:$PATH \
    STREAMLIT_SERVER_HEADLESS=true

RUN useradd --create-home --uid 1000 circpc && install -d -o circpc /opt/circpc
USER circpc
WORKDIR /opt/circpc

COPY --chown=circpc . source
RUN python -m venv venv \
    && pip install --no-cache-dir --constraint source/requirements.txt ./source \
    && rm -r source \
    && circpc setup

EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=4)"]
CMD ["circpc", "app", "--host", "0.0.0.0", "--port", "8501"]
