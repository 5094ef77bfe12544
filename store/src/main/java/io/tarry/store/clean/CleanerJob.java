package io.tarry.store.clean;

import io.tarry.store.env.IoTask;
import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Utils;

/** A job for the cleaner thread. It runs in short steps, so that it can be throttled, and stopped at any time. */
public interface CleanerJob extends Closeable {
    /** Works until {@link CleanerThrottle#isStepOver}, and returns whether the job is finished. */
    boolean step(CleanerThrottle throttle) throws IOException;

    /** Called once, whether the job finished, failed or was stopped early. */
    @Override
    default void close() throws IOException {}

    /** Returns a job that starts an asynchronous operation, and ends when the operation completes. */
    static CleanerJob awaiting(Supplier<? extends CompletableFuture<?>> start) {
        return throttle -> {
            throttle.await(start.get());
            return true;
        };
    }

    /** Returns a job that runs the task in a single step. */
    static CleanerJob of(IoTask task) {
        return throttle -> {
            task.run();
            return true;
        };
    }

    /** Returns a job that runs the given jobs in order, and stops at the first one that fails. */
    static CleanerJob sequence(CleanerJob... jobs) {
        Iterator<CleanerJob> rest = List.of(jobs).iterator();
        return new CleanerJob() {
            private CleanerJob current = rest.next();

            @Override
            public boolean step(CleanerThrottle throttle) throws IOException {
                if (current.step(throttle)) {
                    if (!rest.hasNext()) {
                        return true;
                    }
                    current = rest.next();
                }
                return false;
            }

            @Override
            public void close() throws IOException {
                Utils.closeAll(jobs);
            }
        };
    }
}
