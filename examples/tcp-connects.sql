-- Each outgoing TCP connection over IPv4, as it is attempted.
SELECT ts, comm, daddr, dport
FROM inet_sock_set_state
WHERE newstate = 2 -- TCP_SYN_SENT
  AND family = 2;  -- AF_INET
