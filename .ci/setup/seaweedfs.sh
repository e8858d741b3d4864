# A real S3 server on the loopback interface, for the destinations' contract tests.
if [ ! -x "$CI_TOOLS/seaweedfs/bin/weed" ] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$CI_TOOLS/seaweedfs" --channel conda-forge seaweedfs
fi
if [ -x "$CI_TOOLS/seaweedfs/bin/weed" ]; then
  s3_data="$CI_TOOLS/seaweedfs-data"
  rm -rf "$s3_data"
  mkdir -p "$s3_data"
  read -r -a s3_ports < <(python -c '
import socket
print(*(server.getsockname()[1] for server in [socket.create_server(("127.0.0.1", 0)) for _ in range(8)]))')
  AWS_ACCESS_KEY_ID=test-key AWS_SECRET_ACCESS_KEY=test-secret "$CI_TOOLS/seaweedfs/bin/weed" server -s3 \
    -dir="$s3_data" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none \
    -master.volumeSizeLimitMB=64 -volume.max=16 -volume.minFreeSpace=0 -volume.preStopSeconds=0 -s3.port.iceberg=0 \
    -master.port="${s3_ports[0]}" -master.port.grpc="${s3_ports[1]}" \
    -volume.port="${s3_ports[2]}" -volume.port.grpc="${s3_ports[3]}" \
    -filer.port="${s3_ports[4]}" -filer.port.grpc="${s3_ports[5]}" \
    -s3.port="${s3_ports[6]}" -s3.port.grpc="${s3_ports[7]}" >"$s3_data/log" 2>&1 &
  export WIKIC_S3_ENDPOINT="http://127.0.0.1:${s3_ports[6]}"
  # It is ready once the S3 port is open and the master has somewhere to put a file.
  for _ in $(seq 120); do
    (: <"/dev/tcp/127.0.0.1/${s3_ports[6]}") 2>/dev/null && python -c 'import httpx, sys
sys.exit("fid" not in httpx.get(sys.argv[1], timeout=30).text)' "http://127.0.0.1:${s3_ports[0]}/dir/assign" && break
    sleep 0.5
  done
else
  echo "micromamba is not installed, so SeaweedFS is not either, and the S3 tests are skipped"
fi
