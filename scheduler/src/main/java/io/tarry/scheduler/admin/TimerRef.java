package io.tarry.scheduler.admin;

import io.tarry.scheduler.entry.TimerHandle;
import java.nio.ByteBuffer;

/** How an operator names a pending record. */
public sealed interface TimerRef {
    /** By its topic's number and its id. */
    record ById(int topic, ByteBuffer id) implements TimerRef {}

    /** By the handle that a listing gave. */
    record ByHandle(TimerHandle handle) implements TimerRef {}
}
