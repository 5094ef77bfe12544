package io.tarry.scheduler.pending;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.monitor.ThrottledLog;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs, at a limited rate, that pending records are damaged and what was done about it. Thread-safe. */
public final class DamageLog {
    private static final Logger LOG = LoggerFactory.getLogger(DamageLog.class);

    private final ThrottledLog found;
    private final ThrottledLog setAside;
    private final ThrottledLog copied;

    public DamageLog(Clock clock) {
        found = new ThrottledLog(LOG, clock::monotonicNs);
        setAside = new ThrottledLog(LOG, clock::monotonicNs);
        copied = new ThrottledLog(LOG, clock::monotonicNs);
    }

    public void found(DamagedFileException cause) {
        found.error(
                "A delayed record cannot be read: {}. Unless it is cancelled or another node has it, it will be set aside when it is due.",
                cause.getMessage());
    }

    public void setAside(Timer timer) {
        setAside.error(
                "The delayed record at log position {}, due at {}, is damaged and was NOT delivered. It has been set aside, and other records are still released. 'tarry delayed damaged' lists such records.",
                timer.position(),
                Instant.ofEpochMilli(timer.dueMs()));
    }

    public void copied(Timer timer) {
        copied.warn(
                "The delayed record at log position {} is damaged on this node. Another node's copy is released in its place.",
                timer.position());
    }
}
