-- Each new TCP connection, over IPv4 or IPv6, with its round-trip time.
SET $port = 0; -- only connections with this port at either end

SELECT ts, iif(oldstate = 'TCP_SYN_SENT', 'out', 'in') AS direction,
       iif(family = 2, saddr, saddr_v6) AS address, sport AS port,
       iif(family = 2, daddr, daddr_v6) AS peer, dport AS peer_port,
       CAST(skaddr AS struct tcp_sock *)->srtt_us / 8 * 1us AS rtt
FROM inet_sock_set_state
WHERE newstate = 'TCP_ESTABLISHED'
  AND protocol = 6 -- IPPROTO_TCP
  AND ($port = 0 OR sport = $port OR dport = $port);
