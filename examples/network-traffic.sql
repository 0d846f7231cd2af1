-- Packets and bytes sent through each network device.
SELECT name AS device, count(*) AS packets, sum(len) AS bytes
FROM net_dev_xmit
GROUP BY device;
