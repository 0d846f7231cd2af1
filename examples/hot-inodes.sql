-- The files that are read most. Name one with: find MOUNT -xdev -inum INODE
SELECT file->f_inode->i_sb->s_dev AS dev, file->f_inode->i_ino AS inode, count(*) AS reads
FROM kprobe('vfs_read')
GROUP BY dev, inode ORDER BY reads DESC LIMIT 20;
