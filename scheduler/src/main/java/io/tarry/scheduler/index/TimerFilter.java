package io.tarry.scheduler.index;

import java.io.IOException;

/** Picks timers, perhaps by reading a file. */
public interface TimerFilter {
    TimerFilter ALL = timer -> true;

    boolean keeps(Timer timer) throws IOException;
}
