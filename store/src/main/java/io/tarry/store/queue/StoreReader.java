package io.tarry.store.queue;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.CommitLog;
import java.nio.file.Path;

/** Read access to an open store: the log, and the queues that point into it. Thread-safe. */
public interface StoreReader {
    CommitLog log();

    ConsumeQueues queues();

    /** The data folder. */
    Path folder();

    /** What to tell an operator when a file of this store is damaged. */
    default String repairAdvice() {
        return DamagedFileException.repairAdvice(folder());
    }
}
