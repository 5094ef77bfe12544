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
 * The agent of the cleaner thread, which runs one job at a time. In order of priority, it runs the periodic check
 * (retention, and estimating the dead bytes), the jobs that free disk space, and the policy's jobs such as compaction.
 * With that order, a long compaction cannot let the disk fill up.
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
    /**
     * Whether the cleaner has looked for a job since the last check. The next check waits for this, because otherwise a
     * check that takes longer than its interval would starve all other jobs.
     */
    private boolean worked = true;
    /** True before the first check and after a failure. The cleaner then starts no job until the next check. */
    private boolean idle = true;

    private String lastFailure = "";

    /** Creates the cleaner. Do not run it until the store has started. */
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
            // It is safe to continue: a job changes the log only in its last step, by renaming complete files.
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
        long delayNs = throttle.delayNs(nowNs, /* throttled= */ !diskIsFull);
        if (delayNs > 0) {
            return delayNs;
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

    /** Closes the current job. While the cleaner thread is running, only that thread may call this. */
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
