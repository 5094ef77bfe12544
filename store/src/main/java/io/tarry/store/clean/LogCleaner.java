package io.tarry.store.clean;

import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.WritePriority;
import java.io.Closeable;
import java.io.IOException;
import java.io.SyncFailedException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The cleaner's thread, which does one job at a time. A check comes first when it is due, then freeing space, and then
 * the policy's own work, so that a long compaction cannot let the disk fill.
 */
public final class LogCleaner extends Agent implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(LogCleaner.class);
    private static final long FULL_DISK_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

    private final CleanableStore store;
    private final CleaningPolicy policy;
    private final Clock clock;
    private final long intervalNs;
    private final RewriteJobs rewriteJobs;
    private final ReclaimPlanner reclaimPlanner;
    private final CleanerThrottle throttle;
    private @Nullable CleanerJob job;
    private boolean jobIsFinished;
    private long lastCheckNs;
    /** Whether anything has been tried since the last check. A slow check must not leave time only for more checks. */
    private boolean worked = true;
    /** Before the first check, and after a failure, there is nothing to do until the next. */
    private boolean idle = true;

    private String lastFailure = "";

    /** Run it once the store has started. */
    public LogCleaner(
            CleanableStore store, CleaningPolicy policy, Clock clock, long checkIntervalMs, double bytesPerSecond) {
        this.store = store;
        this.policy = policy;
        this.clock = clock;
        this.intervalNs = TimeUnit.MILLISECONDS.toNanos(checkIntervalMs);
        this.rewriteJobs = new RewriteJobs(store, policy);
        this.reclaimPlanner = new ReclaimPlanner(store, rewriteJobs);
        this.lastCheckNs = clock.monotonicNs();
        this.throttle = new CleanerThrottle(bytesPerSecond, store.log().files().fileBytes(), lastCheckNs, this::wake);
    }

    @Override
    public long work() throws IOException {
        try {
            return step(clock.monotonicNs());
        } catch (SyncFailedException e) {
            throw e;
        } catch (IOException e) {
            report(e);
            return idleUntilNextCheck();
        } catch (RuntimeException e) {
            // A job changes the log only in its last step, and that by renaming whole files.
            store.metrics().internalErrors().report("Cleaning", e);
            return idleUntilNextCheck();
        }
    }

    private long idleUntilNextCheck() {
        reclaimPlanner.abandonPlan();
        idle = true;
        worked = true;
        close();
        return BUSY;
    }

    private long step(long nowNs) throws IOException {
        boolean diskIsFull = !store.space().admits(WritePriority.PRODUCE);
        if (!throttle.isReady()) {
            return IDLE;
        }
        long restNs = throttle.delayNs(nowNs, /* throttled= */ !diskIsFull);
        if (restNs > 0) {
            return restNs;
        }
        if (job != null && !jobIsFinished) {
            jobIsFinished = job.step(throttle);
            return BUSY;
        }
        if (job != null) {
            close();
            store.refreshFreeSpace();
        }
        long untilCheckNs =
                (diskIsFull ? Math.min(intervalNs, FULL_DISK_INTERVAL_NS) : intervalNs) - (nowNs - lastCheckNs);
        if (untilCheckNs <= 0 && worked) {
            job = check(nowNs);
        } else if (!idle) {
            worked = true;
            CleanerJob reclaiming = reclaimPlanner.nextJob();
            job = reclaiming == null ? policy.nextJob(rewriteJobs) : reclaiming;
        }
        return job == null ? Math.max(untilCheckNs, BUSY) : BUSY;
    }

    private CleanerJob check(long nowNs) {
        lastCheckNs = nowNs;
        worked = false;
        idle = false;
        store.refreshFreeSpace();
        return CleanerJob.sequence(policy.expire(), new GarbageEstimator(store, policy, reclaimPlanner::plan));
    }

    private void report(IOException failure) {
        String message = String.valueOf(failure.getMessage());
        if (!message.equals(lastFailure) && !store.hasResigned()) {
            lastFailure = message;
            LOG.error(
                    "Cleaning failed: {}. {}",
                    message,
                    failure instanceof DamagedFileException
                            ? store.repairAdvice()
                            : "Nothing is lost, and it will be tried again.");
        }
    }

    /** Ends the job in hand. Only the cleaner's thread may call this, until that has stopped. */
    @Override
    public void close() {
        CleanerJob ended = job;
        job = null;
        jobIsFinished = false;
        try {
            Utils.closeAll(ended);
        } catch (IOException e) {
            LOG.warn("Could not delete a file that cleaning no longer needs: {}", e.getMessage());
        }
    }
}
