package io.tarry.store.folder;

import java.nio.file.Path;

/** The status of an open store, for metrics, health probes and admin tools. Thread-safe. */
public interface StoreStatus {
    String clusterId();

    /** The data folder. */
    Path folder();

    DiskSpace space();

    /** The position at which the last committed frame ends. */
    long committedEnd();

    /** How long the current append or flush has been stuck on the disk, or 0. */
    int diskStalledSeconds();

    /** Returns roughly how much disk the log takes. */
    long logBytes();
}
