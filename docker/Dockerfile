FROM python:3.13-slim
ARG EXTRAS=server,mcp,documents

COPY pyproject.toml README.md LICENSE /src/
COPY cypher /src/cypher
COPY graphmem /src/graphmem
RUN pip install --no-cache-dir "/src[${EXTRAS}]" \
    && useradd --create-home --uid 10001 graphmem \
    && install --directory --owner graphmem --mode 700 /data /cache

USER 10001
ENV GRAPHMEM_HOME=/data GRAPHMEM_CACHE=/cache
VOLUME ["/data", "/cache"]
EXPOSE 7481
ENTRYPOINT ["graphmem"]
CMD ["serve", "--host", "0.0.0.0"]
