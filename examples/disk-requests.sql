-- Each disk request, as it completes.
SELECT ts, comm, dev, rwbs, sector, bytes, latency
FROM block_io;
