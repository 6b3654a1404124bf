#!/bin/bash
#SBATCH --job-name=kmers --mem=900M -c2
# The Java heap is far smaller than the job's memory and fills up. The error goes to a log file.
# outcome: failed
# cause: program-error
# says: Java heap space
# says: -Xmx
cat >CountKmers.java <<'END'
import java.util.*;
public class CountKmers {
    public static void main(String[] args) {
        List<long[]> tables = new ArrayList<>();
        for (int part = 0; part < 64; part++) {
            tables.add(new long[1 << 20]);
            System.out.println("loaded part " + part);
        }
    }
}
END
java -Xmx96m CountKmers.java >kmers.log 2>&1
status=$?
gzip kmers.log
exit $status
