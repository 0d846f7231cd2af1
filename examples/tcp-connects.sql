-- Each outgoing TCP connection over IPv4, as it is attempted.
SET $port = 0;   -- only connections to this port
SET $comm = '*'; -- only tasks whose name matches this glob

SELECT ts, comm, daddr, dport
FROM inet_sock_set_state
WHERE newstate = 2 -- TCP_SYN_SENT
  AND family = 2 -- AF_INET
  AND ($port = 0 OR dport = $port)
  AND ($comm = '*' OR comm GLOB $comm);
