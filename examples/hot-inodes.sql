-- The files that are read most. Name one with: find MOUNT -xdev -inum INODE
SET $comm = '*'; -- only tasks whose name matches this glob
SET $top = 20;   -- rows to show

SELECT file->f_inode->i_sb->s_dev AS dev, file->f_inode->i_ino AS inode, count(*) AS reads
FROM kprobe('vfs_read')
WHERE $comm = '*' OR comm GLOB $comm
GROUP BY dev, inode ORDER BY reads DESC LIMIT $top;
