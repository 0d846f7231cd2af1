-- Each line that is typed at any bash prompt, and how long the prompt waited for it.
SELECT pid, duration AS waited, user_str(retval) AS line
FROM calls('/usr/bin/bash', 'readline');
