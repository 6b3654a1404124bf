#!/bin/bash
#SBATCH --mem=300M
# The filesystem has space, but no room for more files.
# lab: truncate -s 16M disk && mkfs.ext4 -q -N 64 disk && mkdir frames && mount -o loop disk frames && chmod 1777 frames
# outcome: failed
# cause: disk-full
# says: filesystem \S*/frames\.
# says: df -i
# never: TMPDIR
python3 -c "
for n in range(1000):
    open(f'frames/{n}.png', 'w').close()"
