-- A packet's time on the loopback device. It is queued, received, and copied to the reader.
-- It sees TCP; a small UDP datagram is copied with no event.
SET $top = 20; -- rows to show

SELECT r.len AS size, count(*) AS packets,
       avg(r.ts - q.ts) AS to_receipt, avg(c.ts - r.ts) AS to_reader, max(c.ts - q.ts) AS worst
FROM net_dev_queue q
JOIN netif_receive_skb r ON r.skbaddr = q.skbaddr
JOIN skb_copy_datagram_iovec c ON c.skbaddr = r.skbaddr
GROUP BY size ORDER BY packets DESC LIMIT $top;
