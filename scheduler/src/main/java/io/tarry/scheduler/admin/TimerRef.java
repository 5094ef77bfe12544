package io.tarry.scheduler.admin;

import io.tarry.scheduler.entry.TimerHandle;
import java.nio.ByteBuffer;

/** How an operator names a pending record. */
public sealed interface TimerRef {
    /** Names a record by its topic's number and its id. */
    record ById(int topic, ByteBuffer id) implements TimerRef {}

    /** Names a record by the handle that a listing showed. */
    record ByHandle(TimerHandle handle) implements TimerRef {}
}
