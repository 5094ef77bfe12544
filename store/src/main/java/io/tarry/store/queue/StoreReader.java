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

    /** Returns the sentence that tells an operator how to repair this store when one of its files is damaged. */
    default String repairAdvice() {
        return DamagedFileException.repairAdvice(folder());
    }
}
