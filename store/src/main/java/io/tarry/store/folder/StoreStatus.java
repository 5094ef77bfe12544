package io.tarry.store.folder;

import java.nio.file.Path;

/** The figures of an open store that metrics, probes and administrators' tools show. Thread-safe. */
public interface StoreStatus {
    String clusterId();

    /** The data folder. */
    Path folder();

    DiskSpace space();

    /** The position at which the last committed frame ends. */
    long committedEnd();

    /** For how long an append or a flush has hung on the disk, or 0. */
    int diskStalledSeconds();
}
