-- Each line that is typed at any bash prompt, and the wait for it.
SET $bash = '/usr/bin/bash'; -- the program

SELECT pid, duration AS waited, user_str(retval) AS line
FROM calls($bash, 'readline');
