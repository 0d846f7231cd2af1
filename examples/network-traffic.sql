-- Packets and bytes sent through each network device.
SET $device = '*'; -- only devices whose name matches this glob

SELECT name AS device, count(*) AS packets, sum(len) AS bytes
FROM net_dev_xmit
WHERE $device = '*' OR name GLOB $device
GROUP BY device;
