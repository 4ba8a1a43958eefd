FROM python:3.14.8-slim-trixie AS cpu

ENV PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PYTHONUNBUFFERED=1 \
    LOOKALIKE_CACHE=/var/cache/lookalike \
    HF_HOME=/var/cache/lookalike/hub

WORKDIR /src
COPY requirements.lock ./
RUN pip install --require-hashes --requirement requirements.lock
COPY pyproject.toml README.md ./
COPY shared shared
COPY services services
RUN pip install --no-deps . \
    && useradd --uid 10001 --create-home lookalike \
    && install --directory --owner lookalike /var/cache/lookalike

USER 10001
WORKDIR /home/lookalike
# Installs ExifTool, which every service may need. The model is prepared in a volume.
RUN LOOKALIKE_DESCRIPTORS=classic lookalike prepare

FROM cpu AS gpu
USER 0
# Both builds of ONNX Runtime install the same module, so one has to go first.
RUN pip uninstall --yes onnxruntime && pip install "onnxruntime-gpu[cuda,cudnn]>=1.32"
USER 10001

FROM cpu
