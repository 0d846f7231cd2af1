-- How many bytes reads return. For one program: histql --tool read-sizes --only -- COMMAND
SET $comm = '*'; -- only tasks whose name matches this glob

SELECT histogram(ret) AS bytes
FROM sys_exit_read
WHERE ret >= 0
  AND ($comm = '*' OR comm GLOB $comm);
