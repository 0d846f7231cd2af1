-- The deepest kernel stack seen at a set of functions, and its frames.
SET $function = 'kmem_cache_alloc*'; -- a name or a glob; best those that deep paths end in
SET $min = 0;                        -- bytes; the kernel passes on no shallower stack

SELECT stack_used, func, comm, stack
FROM kprobe($function)
WHERE stack_used >= $min
ORDER BY stack_used DESC LIMIT 1;
