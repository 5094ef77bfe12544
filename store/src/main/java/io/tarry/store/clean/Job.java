package io.tarry.store.clean;

import io.tarry.store.Chore;
import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Utils;

/** Work for the cleaner's thread. It goes in short steps, so that it can be throttled, and stopped at any time. */
public interface Job extends Closeable {
    /** Works until {@link Pace#isStepOver}, and returns whether the job is finished. */
    boolean step(Pace pace) throws IOException;

    /** Called once, whether the job finished, failed or was cut short. */
    @Override
    default void close() throws IOException {}

    /** A job that starts something, and is finished when that is. */
    static Job awaiting(Supplier<? extends CompletableFuture<?>> start) {
        return pace -> {
            pace.await(start.get());
            return true;
        };
    }

    /** A job of one step. */
    static Job of(Chore chore) {
        return pace -> {
            chore.run();
            return true;
        };
    }

    /** A job that does these in turn, each only if all before it succeeded. */
    static Job sequence(Job... jobs) {
        Iterator<Job> rest = List.of(jobs).iterator();
        return new Job() {
            private Job current = rest.next();

            @Override
            public boolean step(Pace pace) throws IOException {
                if (current.step(pace)) {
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
