-- The connections that waited to be accepted as another came, for each port.
SELECT sk->__sk_common.skc_num AS port, count(*) AS requests,
       max(sk->sk_ack_backlog) AS most_waiting, max(sk->sk_max_ack_backlog) AS allowed
FROM kprobe('tcp_conn_request')
GROUP BY port ORDER BY most_waiting DESC;
