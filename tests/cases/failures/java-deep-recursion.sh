#!/bin/bash
#SBATCH --mem=700M
# The stack trace has 1,024 lines, far more than is kept, and the error is in its first.
# outcome: failed
# cause: program-error
# says: java\.lang\.StackOverflowError
# never: at Walk\.
cat >Walk.java <<'END'
public class Walk {
    static int depth(int n) { return depth(n + 1) + 1; }
    public static void main(String[] args) { System.out.println(depth(0)); }
}
END
javac Walk.java
java -cp . Walk
echo finished
