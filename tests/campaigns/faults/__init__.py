"""Full disks, read-only folders, damaged files, rivals, jumping clocks and unruly servers."""
