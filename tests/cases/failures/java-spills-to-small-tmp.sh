#!/bin/bash
#SBATCH --job-name=markdup --mem=700M -c2
# Java spills to temporary files, and /tmp is a small tmpfs. The files are deleted as it exits.
# lab: mount -t tmpfs -o size=24M,mode=1777 tmpfs /tmp
# outcome: failed
# cause: disk-full
# says: /tmp
# says: TMPDIR|java\.io\.tmpdir
# never: shm-full
cat >MarkDuplicates.java <<'END'
import java.io.*;
public class MarkDuplicates {
    public static void main(String[] args) throws IOException {
        byte[] block = new byte[1 << 16];
        for (int chunk = 0; chunk < 10; chunk++) {
            File spill = File.createTempFile("sortingcollection", ".tmp");
            spill.deleteOnExit();
            try (OutputStream out = new FileOutputStream(spill)) {
                for (int i = 0; i < 100; i++) out.write(block);
            }
            System.err.println("INFO spilled chunk " + chunk);
        }
    }
}
END
java -Xmx256m MarkDuplicates.java
