package io.tarry.store.monitor;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Logs one kind of problem at most once in ten seconds, and counts every occurrence. Use it for anything that a client
 * or a failing disk can trigger repeatedly. Thread-safe.
 */
public final class ThrottledLog {
    private static final long QUIET_NS = TimeUnit.SECONDS.toNanos(10);

    private final Logger log;
    private final LongSupplier clockNs;
    private long count;
    private long countAtLastLine;
    private long lastLineNs;

    /** Creates the log. {@code clockNs} must be a monotonic clock in nanoseconds. */
    public ThrottledLog(Logger log, LongSupplier clockNs) {
        this.log = log;
        this.clockNs = clockNs;
    }

    /** Takes the arguments of {@link Logger#info(String, Object...)}. */
    public void info(String format, @Nullable Object... arguments) {
        String suffix = suffixOfNextLine();
        if (suffix != null) {
            log.info(format + suffix, arguments);
        }
    }

    /** Takes the arguments of {@link Logger#warn(String, Object...)}. */
    public void warn(String format, @Nullable Object... arguments) {
        String suffix = suffixOfNextLine();
        if (suffix != null) {
            log.warn(format + suffix, arguments);
        }
    }

    /** Takes the arguments of {@link Logger#error(String, Object...)}. */
    public void error(String format, @Nullable Object... arguments) {
        String suffix = suffixOfNextLine();
        if (suffix != null) {
            log.error(format + suffix, arguments);
        }
    }

    /** How often the problem has occurred, whether or not it was logged. */
    public synchronized long count() {
        return count;
    }

    /**
     * Counts an occurrence, and returns null if it must not be logged. Otherwise returns a suffix that says how many
     * occurrences were suppressed, which is empty if none were.
     */
    private synchronized @Nullable String suffixOfNextLine() {
        long nowNs = clockNs.getAsLong();
        if (count++ > 0 && nowNs - lastLineNs < QUIET_NS) {
            return null;
        }
        long leftOut = count - countAtLastLine - 1;
        countAtLastLine = count;
        lastLineNs = nowNs;
        return leftOut == 0 ? "" : " (" + leftOut + " more like this were not logged.)";
    }
}
