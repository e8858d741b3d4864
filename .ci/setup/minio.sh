# A second real S3 server on the loopback interface, for .ci/checks/minio.sh.
if [ ! -x "$CI_TOOLS/minio/bin/minio" ] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$CI_TOOLS/minio" --channel conda-forge minio-server
fi
if [ -x "$CI_TOOLS/minio/bin/minio" ]; then
  minio_data="$CI_TOOLS/minio-data"
  rm -rf "$minio_data"
  mkdir -p "$minio_data/buckets"
  minio_address="127.0.0.1:$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')"
  MINIO_ROOT_USER=test-key MINIO_ROOT_PASSWORD=test-secret MINIO_BROWSER=off MINIO_UPDATE=off \
    "$CI_TOOLS/minio/bin/minio" server --quiet --address "$minio_address" --certs-dir "$minio_data/certs" \
    "$minio_data/buckets" >"$minio_data/log" 2>&1 &
  export WIKIC_MINIO_ENDPOINT="http://$minio_address"
  for _ in $(seq 120); do
    python -c 'import httpx, sys
httpx.get(sys.argv[1]).raise_for_status()' "$WIKIC_MINIO_ENDPOINT/minio/health/cluster" 2>/dev/null && break
    sleep 0.5
  done
else
  echo "micromamba is not installed, so MinIO is not either, and the S3 tests are not repeated against it"
fi
