# From the top of the checkout: docker build -f deploy/Dockerfile -t llvm-triage-bot .
FROM python:3.11-slim-bookworm AS build

RUN python -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 HF_HOME=/opt/models
WORKDIR /source

# The default build of torch brings gigabytes of CUDA, which the bot does not use.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY requirements.lock .
RUN pip install --no-deps --index-url "$TORCH_INDEX" --constraint requirements.lock torch

COPY pyproject.toml README.md ./
COPY bot bot
COPY templates templates
RUN pip install --constraint requirements.lock .

ARG MODEL=sentence-transformers/all-MiniLM-L6-v2
RUN python -c "import sys, sentence_transformers; sentence_transformers.SentenceTransformer(sys.argv[1])" "$MODEL" \
    && chmod -R a+rX /opt/models

FROM python:3.11-slim-bookworm

COPY --from=build /opt /opt
RUN useradd --uid 10001 --create-home triage && install -d -o triage /data
USER 10001
WORKDIR /data
VOLUME /data
ENV PATH=/opt/venv/bin:$PATH HF_HOME=/opt/models HF_HUB_OFFLINE=1 \
    DATABASE_URL=sqlite:////data/triage.sqlite HOST=0.0.0.0 PORT=8080
EXPOSE 8080
ENTRYPOINT ["llvm-triage"]
CMD ["serve"]
