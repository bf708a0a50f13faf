FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/shapeyard UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
# The dependencies first, so that a change to the code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --no-install-project
COPY README.md LICENSE ./
COPY shapeyard shapeyard
RUN uv sync --frozen --no-default-groups --no-editable

FROM python:3.14-slim
COPY --from=build /opt/shapeyard /opt/shapeyard
# Open to any user id, since a shared mount dictates the id. New volumes inherit these modes.
RUN useradd --uid 1000 --no-create-home shapeyard && install -d -m 1777 /store /cache
ENV PATH=/opt/shapeyard/bin:$PATH \
    SHAPEYARD_STORE=/store \
    SHAPEYARD_CACHE_DIR=/cache/bucket \
    XDG_CACHE_HOME=/cache \
    NUMBA_CACHE_DIR=/cache/numba \
    MPLCONFIGDIR=/cache/matplotlib
USER 1000:1000
WORKDIR /tmp
ENTRYPOINT ["shapeyard"]
CMD ["worker"]
