# The suite's S3 tests use SeaweedFS. Those that depend most on the server are repeated against MinIO.
if [ -n "${WIKIC_MINIO_ENDPOINT:-}" ]; then
  WIKIC_S3_ENDPOINT="$WIKIC_MINIO_ENDPOINT" pytest --quiet tests/destinations/test_s3.py
fi
