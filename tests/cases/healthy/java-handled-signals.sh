#!/bin/bash
#SBATCH --job-name=records --mem=700M -c2
# The JVM takes and handles SIGSEGV and SIGFPE, and the program logs the bad records that it skips.
# outcome: completed
# cause: none
cat >Tally.java <<'END'
public class Tally {
    static int score(int[] record) { return 1000 / record[0]; }
    static int depth(int n) { return depth(n + 1) + 1; }
    public static void main(String[] args) {
        long total = 0;
        for (int i = 1; i <= 30_000_000; i++) {
            try {
                total += score(i % 7_000_000 == 0 ? null : new int[] {i % 9_000_000});
            } catch (NullPointerException | ArithmeticException e) {
                e.printStackTrace();
            }
        }
        try { depth(0); } catch (StackOverflowError e) { System.err.println("tree too deep, using a loop"); }
        System.out.println("total " + total);
    }
}
END
java -version
java -Xmx256m Tally.java
