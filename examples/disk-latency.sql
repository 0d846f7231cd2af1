-- How long each disk takes to complete a request.
SELECT dev_name(dev) AS disk, count(*) AS requests, histogram(latency) AS latency
FROM block_io
GROUP BY disk;
