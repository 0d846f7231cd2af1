-- How many bytes reads return. For one program: histql -f read-sizes.sql --only -- COMMAND
SELECT histogram(ret) AS bytes
FROM sys_exit_read
WHERE ret >= 0;
