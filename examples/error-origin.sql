-- Under a failing system call, the deepest function that returned its error.
-- '*' finds it among all functions, on a kernel with CONFIG_FUNCTION_GRAPH_RETVAL.
SET $root = 'do_sys_openat2';             -- the system call's function
SET $functions = 'vfs_*,path_*,lookup_*'; -- where to look; other kernels need 256 or fewer

SELECT root, errno_name(error) AS error, origin, count(*) AS failures
FROM (SELECT arg_min(func, depth) AS root, retval AS error, arg_max(func, depth) AS origin
      FROM graph($root, $functions)
      WHERE root_retval BETWEEN -4095 AND -1 AND retval = root_retval
      GROUP BY call, retval)
GROUP BY 1, 2, 3 ORDER BY failures DESC;
