-- Where the kernel drops packets, and why.
SELECT sym(location) AS function, symbolic(reason) AS why, count(*) AS packets
FROM kfree_skb
GROUP BY function, why ORDER BY packets DESC LIMIT 20;
