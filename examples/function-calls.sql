-- Each call of a kernel function, with its arguments by name and its return value.
-- To see the signature: DESCRIBE calls('do_sys_openat2')
SELECT * FROM calls('do_sys_openat2');
