-- Where the kernel drops packets, and why.
SET $top = 20; -- rows to show

SELECT sym(location) AS function, symbolic(reason) AS why, count(*) AS packets
FROM kfree_skb
GROUP BY function, why ORDER BY packets DESC LIMIT $top;
