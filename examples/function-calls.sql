-- Each call of a kernel function, with its arguments and result.
-- To see the signature: DESCRIBE calls('do_sys_openat2')
SET $function = 'do_sys_openat2'; -- a name or a glob
SET $min = 0;                     -- only calls that took at least this long
SET $comm = '*';                  -- only tasks whose name matches this glob

SELECT *
FROM calls($function)
WHERE ($min = 0 OR duration >= $min)
  AND ($comm = '*' OR common_comm GLOB $comm);
